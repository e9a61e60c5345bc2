// The program that a runner copies into a container. It speaks on its standard streams.
import { accessSync, constants, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { orElse } from '../../../common/or-else';
import { connectStreamsTo } from './tools';
import { WorkerServer } from './server';

/** A user that the image does not know gets `/`. */
function requireHome(folder: string): void {
  const home = orElse(homedir, '/');
  const isWritable = orElse(() => (accessSync(home, constants.W_OK), true), false);
  process.env.HOME = isWritable ? home : join(folder, 'home');
  mkdirSync(process.env.HOME, { recursive: true });
}

if (require.main === module) {
  connectStreamsTo(process.argv[2] ?? '');
} else {
  const folder = dirname(__dirname);
  requireHome(folder);
  void new WorkerServer(folder, process.stdin, process.stdout).ended.then(() => process.exit());
}
