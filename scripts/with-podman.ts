// Usage: tsx scripts/with-podman.ts COMMAND...
// Runs the command in private namespaces, where `podman` works and has the test images.
// Containers share the command's 127.0.0.1, and neither can reach anything else.
import { runWithPodman } from './tools/containers/podman';
import { wrapCommand } from './tools/containers/wrapper';

wrapCommand(runWithPodman);
