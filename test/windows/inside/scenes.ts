// The product's code, as `node.exe` runs it.
import { spawn, spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { hookVariables } from '../../../src/agents/session/hook-launcher';
import { followHooks, installHook } from '../../../src/agents/session/hooks';
import { currentEnvironment, overlay } from '../../../src/common/environment';
import { errorCode } from '../../../src/common/problem';
import { replaceFile, replaceFileSync } from '../../../src/common/replace-file';
import { batchLauncher, mcpCommand } from '../../../src/extension/setup/launchers';
import { runnerNode } from '../../../src/protocol/runner-node';
import { openPty } from '../../../src/terminal/pty/open-pty';
import { shellCommand, windowsArguments } from '../../../src/terminal/shell';

const env = currentEnvironment();
const PRINT_ARGUMENTS = 'console.log(JSON.stringify(process.argv.slice(2)))';

function run(file: string, args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(file, args, { ...options, encoding: 'utf8' });
  return { status, output: `${stdout}${stderr}`.trim() };
}

function write(file: string, text: string) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

/** What a program makes of the command line for these arguments. */
export function readBack(folder: string, args: string[]): string[] {
  const line = windowsArguments([write(join(folder, 'print.js'), PRINT_ARGUMENTS), ...args]);
  return JSON.parse(run(process.execPath, [line], { windowsVerbatimArguments: true }).output);
}

/** Wine cannot start the console host that node-pty ships, so it gets Wine's own. */
function useWinesConsole() {
  // oxlint-disable-next-line typescript/no-require-imports
  const native = require('node-pty/lib/utils').loadNativeModule('conpty').module;
  const { startProcess, connect } = native;
  native.startProcess = (...args: unknown[]) => startProcess(...args.with(6, false));
  native.connect = (...args: unknown[]) => connect(...args.with(4, false));
}

/** Wine's console shows no output, so the program writes a file. */
export async function inTerminal(cwd: string, command: string[] | string) {
  useWinesConsole();
  const save = `require('fs').writeFileSync('args', JSON.stringify(process.argv.slice(2)))`;
  const script = write(join(cwd, 'save.js'), `${save}; process.exit(7)`);
  const program = Array.isArray(command)
    ? { file: process.execPath, args: [script, ...command] }
    : shellCommand(command, env);
  const pty = openPty({ ...program, cwd, env }, { columns: 80, rows: 24 }, () => undefined);
  const { code } = await pty.exited;
  return { code, args: JSON.parse(fs.readFileSync(join(cwd, 'args'), 'utf8')) };
}

/** Starts the hook as an agent does without a shell, and then through one. */
export async function callHook(folder: string) {
  const hook = await installHook(folder, { worktree: folder });
  const options = {
    input: JSON.stringify({ hook_event_name: 'WorktreeCreate', session_id: 'é' }),
    env: overlay(env, { ...hookVariables(hook, env), NODE_OPTIONS: '--require ./absent' }),
  };
  const calls = [
    run(hook.file, hook.args, options),
    run(hook.line, [], { ...options, shell: true }),
  ];
  return { calls, events: await followHooks(hook).read() };
}

/** Starts `plait.cmd` as an agent does, and as a person does. */
export function callLauncher(home: string) {
  const anyVersion = join(home, '.vscode', 'extensions', 'plait-');
  const script = write(
    join(`${anyVersion}1`, 'dist', 'cli.js'),
    `${PRINT_ARGUMENTS}; process.exit(3)`,
  );
  const node = join(home, 'Programs', 'Code.exe');
  fs.mkdirSync(dirname(node));
  fs.linkSync(process.execPath, node);
  const bin = join(home, 'AppData', 'bin');
  write(join(bin, 'plait.cmd'), batchLauncher(bin, { node, script, anyVersion }));

  const { command, args } = mcpCommand(join(bin, 'plait'), env, process.platform);
  const byAgent = run(command, args);
  const byPerson = run('plait status "a b"', [], { shell: true, env: overlay(env, { PATH: bin }) });
  return { byAgent, byPerson };
}

/** Replaces a file that another program has open. It lets go `ms` after it is told to. */
export async function replaceHeldFile(folder: string, kind: 'sync' | 'async', ms: number) {
  const file = write(join(folder, 'file'), 'old');
  const hold = `fs.openSync(process.argv[1]); console.log(); process.stdin.once('data', () => setTimeout(process.exit, ${ms}))`;
  const holder = spawn(process.execPath, ['-e', hold, file]);
  await once(holder.stdout, 'data');
  const attempt = async (act: () => unknown) => {
    try {
      await act();
      return 'done';
    } catch (error) {
      return errorCode(error);
    }
  };
  const other = write(join(dirname(folder), 'other'), '');
  const plain = await attempt(() => fs.renameSync(other, file));
  await new Promise((sent) => holder.stdin.write('\n', sent));
  const retried = await attempt(() =>
    (kind === 'sync' ? replaceFileSync : replaceFile)(file, Buffer.from('new'), {}),
  );
  holder.kill();
  return { plain, retried, text: fs.readFileSync(file, 'utf8'), files: fs.readdirSync(folder) };
}

export function nodeForEditor(checkout: string, Path: string) {
  const { platform, arch } = process;
  const versions = { node: '22.0.0', electron: '39.0.0' };
  const editor = { execPath: 'C:\\Code.exe', platform, arch, versions };
  return runnerNode({ checkout, programFolder: __dirname }, overlay(env, { Path }), editor);
}
