import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { forSh } from '../../../src/common/shell-quoting';
import {
  canStandIn,
  mayBeTakenAway,
  nodeCandidates,
  runnerNode,
  type Runtime,
} from '../../../src/protocol/runner-node';

const node = (platform: NodeJS.Platform, execPath: string, versions = {}): Runtime => ({
  platform,
  execPath,
  arch: process.arch,
  versions: { node: '22.1.0', ...versions },
});
const editor = (platform: NodeJS.Platform, execPath: string) =>
  node(platform, execPath, { electron: '39.0.0' });
const SNAP = editor('linux', '/snap/code/210/usr/share/code/code');

test.for([
  [editor('win32', 'C:\\VS Code\\Code.exe'), true],
  [node('win32', 'C:\\nodejs\\node.exe'), false],
  [SNAP, true],
  [editor('linux', '/tmp/.mount_CursorAb12/usr/share/cursor/cursor'), true],
  [editor('linux', '/usr/share/code/code'), false],
  [node('linux', '/home/snap/bin/node'), false],
  [editor('darwin', '/Applications/Visual Studio Code.app/Contents/MacOS/Electron'), false],
] as const)('%j may be taken away: %s', ([runtime, expected]) => {
  expect(mayBeTakenAway(runtime)).toBe(expected);
});

test.for(['linux', 'darwin'] as const)('on %s, no Node of a project is even asked', (platform) => {
  const PATH = '/app/bin:/other/node_modules/.bin::bin:/app-tools:/usr/bin';
  expect(nodeCandidates({ PATH }, '/app', platform)).toEqual(['/app-tools/node', '/usr/bin/node']);
});

test('nor on win32', () => {
  const Path = 'c:\\APP\\bin;C:\\other\\node_modules\\.bin;.;D:\\nodejs';
  expect(nodeCandidates({ Path }, 'C:\\app', 'win32')).toEqual(['D:\\nodejs\\node.exe']);
});

test.for([
  [node('linux', '/usr/bin/node', { node: '20.19.0' }), true],
  [node('linux', '/usr/bin/node', { node: '100.0.0' }), true],
  [node('linux', '/usr/bin/node', { node: '20.9.0' }), false],
  [node('linux', '/usr/bin/node', { bun: '1.2.0' }), false],
  [{ ...node('linux', '/usr/bin/node'), arch: 'ia32' }, false],
  [editor('linux', '/usr/bin/node'), false],
  [node('linux', '/snap/node/9/bin/node'), false],
  [node('linux', '/app/.tools/node'), false],
] as const)('%j can stand in: %s', ([runtime, expected]) => {
  expect(canStandIn(runtime, SNAP, '/app')).toBe(expected);
});

function useFolder() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'plait-node-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const shim = (name: string, script: string) => {
    mkdirSync(join(root, name));
    writeFileSync(join(root, name, 'node'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return join(root, name);
  };
  return { root, shim, place: { checkout: join(root, 'app'), programFolder: projectRoot } };
}

test('the runner passes over broken shims, and runs on what a working one starts', async () => {
  const { shim, place } = useFolder();
  const PATH = [
    shim('unset', 'echo No version is set; exit 126'),
    shim('talks', 'echo null'),
    shim('works', `exec ${forSh(process.execPath)} "$@"`),
  ].join(delimiter);

  expect(await runnerNode(place, { PATH }, SNAP)).toBe(realpathSync(process.execPath));
});

test('the runner stays on the editor where no Node could run it', async () => {
  const { root, place } = useFolder();
  const PATH = dirname(process.execPath);

  const choices = await Promise.all([
    runnerNode(place, { PATH: root }, SNAP),
    runnerNode(place, { PATH, NODE_OPTIONS: '--require ./absent' }, SNAP),
    // There is no node-pty to load from there.
    runnerNode({ ...place, programFolder: root }, { PATH }, SNAP),
  ]);

  expect(choices).toEqual(Array(3).fill(SNAP.execPath));
});

test('an editor that stays in place runs the runner itself', async () => {
  const own = editor('linux', '/usr/share/code/code');
  expect(await runnerNode(useFolder().place, { PATH: dirname(process.execPath) }, own)).toBe(
    own.execPath,
  );
});
