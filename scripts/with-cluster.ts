// Usage: tsx scripts/with-cluster.ts COMMAND...
// Runs the command in private namespaces, with `kubectl` and `KUBECONFIG` for a real cluster.
// Its one node is a QEMU guest that has the test images. It has no Services, DNS or registry.
import { runWithCluster } from './tools/cluster/cluster';
import { wrapCommand } from './tools/containers/wrapper';

wrapCommand(runWithCluster);
