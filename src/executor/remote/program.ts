// How the worker gets into a container: on the pipe, ahead of the first message.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { glob } from 'tinyglobby';
import { Problem } from '../../common/problem';

const FILES = [
  'worker.js',
  'agent-hook.js',
  'node_modules/node-pty/{package.json,lib/**/*.js,prebuilds/linux-*/*.node}',
];

/** The folder is hidden from `rm -rf /tmp/*`. A file is removed first, since an earlier worker may still have it in memory. */
const UNPACK = [
  "const fs = require('fs'), { join, dirname } = require('path'), { stdin } = process;",
  "const folder = join(require('os').tmpdir(), '.plait', 'program');",
  "if (parseInt(process.versions.node) < 20) { console.error('Node ' + process.version + ' is too old.'); process.exit(1); }",
  "stdin.on('readable', function unpack() {",
  'const packed = stdin.read(Number(process.argv[1]));',
  'if (!packed) return;',
  "stdin.off('readable', unpack);",
  "for (const [name, data] of JSON.parse(require('zlib').gunzipSync(packed))) {",
  'const file = join(folder, name);',
  'fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });',
  'fs.rmSync(file, { force: true });',
  "fs.writeFileSync(file, data, 'base64');",
  '}',
  "try { require(join(folder, 'worker.js')); } catch (error) { console.error(error.message.split(/[\\n]/)[0]); process.exit(1); }",
  '});',
].join(' ');

export interface WorkerProgram {
  /** To run in the container. */
  command: string[];
  /** To write to it first. */
  input: Buffer;
}

/** `folder` holds Plait's bundles. */
export async function packWorker(folder: string): Promise<WorkerProgram> {
  const names = await glob(FILES, { cwd: folder });
  if (!names.includes('worker.js')) {
    throw new Problem(
      'worker-missing',
      `Plait's worker is not in ${folder}, as happens when Plait has been updated.`,
      'Use `plait shutdown`, then run again.',
    );
  }
  const files = names.map(async (name) => [name, await readFile(join(folder, name), 'base64')]);
  const input = await promisify(gzip)(JSON.stringify(await Promise.all(files)));
  return { command: ['node', '-e', UNPACK, String(input.length)], input };
}
