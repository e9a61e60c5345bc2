import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { spawn as spawnPty } from 'node-pty';
import { expect, onTestFinished } from 'vitest';
import which from 'which';
import { stringify } from 'yaml';
import { distFolder } from '../../scripts/tools/paths';
import { findRunner } from '../../src/protocol/connect';
import type { Method, Params } from '../../src/protocol/requests';
import type { RunStatus, TaskStatus } from '../../src/protocol/status';
import { GitRepository, type Files } from './git-repository';
import { InProcessPlait, type CliProcess } from './in-process';

export const CLI = join(distFolder, 'cli.js');

/** Shell that notes, outside the worktree, that `name` happened. See `Project.notes`. */
export const note = (name = '$PLAIT_TASK') => `echo "${name}" >> "$NOTES/notes"`;

/** Shell that waits for `Project.open(gate)`. */
export const waitFor = (gate: string) => `until [ -e "$NOTES/${gate}" ]; do sleep 0.05; done`;

/** A task that notes that it ran and writes `<id>.txt`. */
export const writer = (id: string, dependencies: string[] = [], more: object = {}) => ({
  id,
  dependencies,
  run: `${note()}; echo "${id}" > "${id}.txt"`,
  ...more,
});

export function taskIn(status: RunStatus, id: string): TaskStatus {
  const task = [...status.tasks, status.integration].find((each) => each.id === id);
  if (!task) throw new Error(`No task ${id} in ${JSON.stringify(status)}`);
  return task;
}

/** Each task's `state` or `state/reason`, without the integration. */
export function statesOf({ tasks }: RunStatus) {
  return Object.fromEntries(tasks.map((task) => [task.id, stateOf(task)]));
}

export const stateOf = ({ state, reason }: TaskStatus) => (reason ? `${state}/${reason}` : state);

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, a dead process stays listed.
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A repository driven through the CLI, by default the built one. Its workflow is called `flow`. */
export class Project extends GitRepository {
  readonly notesFolder = join(this.root, 'notes');
  #inProcess: InProcessPlait | undefined;

  constructor(files?: Files | null, folderName?: string) {
    super(files, folderName);
    mkdirSync(this.notesFolder);
    // Without the developer's own agents on it.
    const path = new Set([dirname(which.sync('git')), '/usr/bin', '/bin']);
    Object.assign(this.env, { NOTES: this.notesFolder, PATH: [...path].join(delimiter) });
    const nowhere = join(this.root, 'no-agent');
    Object.assign(this.env, { PLAIT_CLAUDE_PATH: nowhere, PLAIT_CODEX_PATH: nowhere });
  }

  workflow(definition: object, name = 'flow') {
    this.write({ [`.plait/workflows/${name}.yaml`]: stringify(definition) });
  }

  /** Calls the CLI and its runner in this process, which saves the start of a process for each. */
  inThisProcess() {
    this.#inProcess = new InProcessPlait(this.env);
    return this;
  }

  /** For a test that kills the runner or needs its pid. Call it before the first command. */
  withRunnerProcess() {
    if (this.#inProcess) this.#inProcess.spawnsRunner = true;
    return this;
  }

  /** Starts the CLI; `done` resolves when it exits. With an `env`, it is always the built one. */
  start(
    args: string[],
    { cwd = this.path, env }: { cwd?: string; env?: Record<string, string> } = {},
  ) {
    const child: CliProcess =
      this.#inProcess && !env
        ? this.#inProcess.start(args, cwd)
        : spawn(process.execPath, [CLI, ...args], { cwd, env: { ...this.env, ...env } });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    const done = new Promise<typeof output & { code: number | null }>((resolve) =>
      child.on('close', (code) => resolve({ ...output, code })),
    );
    return { child, output, done };
  }

  /** Starts the CLI on a terminal. `text` is all that it has written, without escape codes. */
  inTerminal(...args: string[]) {
    const env = { ...this.env, TERM: 'xterm-256color' };
    const pty = spawnPty(process.execPath, [CLI, ...args], {
      cwd: this.path,
      env,
      cols: 100,
      rows: 30,
    });
    let output = '';
    pty.onData((data) => (output += data));
    const exited = new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode)));
    return { pty, exited, text: () => stripVTControlCharacters(output) };
  }

  plait(...args: string[]) {
    return this.start(args).done;
  }

  /** Runs a command with `--json`, and checks its exit code. */
  async json<T = RunStatus>(code: number, ...args: string[]) {
    const result = await this.plait(...args, '--json');
    expect(result.code, `plait ${args.join(' ')}\n${result.stderr}${result.stdout}`).toBe(code);
    return JSON.parse(result.stdout) as T;
  }

  /** Runs a command that must be refused, and returns the error. */
  async refusal(code: number, ...args: string[]) {
    type Failure = { error: { code: string; message: string; remedy: string } };
    return (await this.json<Failure>(code, ...args)).error;
  }

  run(code = 0, ...args: string[]) {
    return this.json(code, 'run', 'flow', ...args);
  }

  /** Takes a decision, then waits until the run is at rest. */
  async decide(code: number, command: string, ...args: string[]) {
    await this.json(0, command, 'flow', ...args);
    return this.json(code, 'wait', 'flow');
  }

  status(workflow = 'flow') {
    return this.json(0, 'status', workflow);
  }

  /** Resolves with the first status of which the condition holds. */
  async until(condition: (status: RunStatus) => boolean, workflow = 'flow') {
    const { child, output, done } = this.start(['status', workflow, '--watch', '--json']);
    return new Promise<RunStatus>((resolve, reject) => {
      let seen = 0;
      child.stdout.on('data', () => {
        const lines = output.stdout.split('\n').slice(seen, -1);
        seen += lines.length;
        const found = lines.map((line) => JSON.parse(line) as RunStatus).find(condition);
        if (found) resolve(found);
      });
      void done.then(() => reject(new Error(`The watch ended: ${output.stderr}${output.stdout}`)));
    }).finally(() => child.kill());
  }

  untilTask(id: string, state: string, workflow = 'flow') {
    return this.until((status) => stateOf(taskIn(status, id)) === state, workflow);
  }

  /** What tasks have noted, in order. */
  notes() {
    const file = join(this.notesFolder, 'notes');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  }

  /** The notes since the last call, sorted. */
  newNotes() {
    const notes = this.notes();
    writeFileSync(join(this.notesFolder, 'notes'), '');
    return notes.sort();
  }

  async noted(name: string) {
    await expect.poll(() => this.notes()).toContain(name);
  }

  open(gate: string) {
    writeFileSync(join(this.notesFolder, gate), '');
  }

  integrated({ integration }: RunStatus) {
    return this.filesAt(integration.branch!);
  }

  /** Asks the runner what only the editor asks. */
  async request<M extends Method>(method: M, params: Params<M>) {
    const runner = (await findRunner({ checkout: this.path, commonDir: join(this.path, '.git') }))!;
    return runner.request(method, params).finally(() => runner.close());
  }

  get caller() {
    return { checkout: this.path, env: this.env };
  }

  async runnerPid() {
    const { pid } = (await this.json<{ runner: { pid: number } }>(0, 'doctor')).runner;
    if (pid === process.pid)
      throw new Error('This test needs `useProject(…).withRunnerProcess()`.');
    return pid;
  }

  async killRunner() {
    const pid = await this.runnerPid();
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => isAlive(pid)).toBe(false);
  }

  /** Stops the runner, and fails if it logged a fault. */
  async close() {
    await this.plait('shutdown');
    await this.#inProcess?.close();
    const logFile = join(this.path, '.git', 'plait', 'runner.log');
    const log = existsSync(logFile) ? readFileSync(logFile, 'utf8') : '';
    this.remove();
    expect(log).not.toMatch(/^\s+at /m);
  }
}

/** For tests of the built CLI's output, signals and life cycle, and for benchmarks. */
export function useBuiltProject(definition?: object, files?: Files | null, folderName?: string) {
  const project = new Project(files, folderName);
  onTestFinished(() => project.close());
  if (definition) project.workflow(definition);
  return project;
}

/** A project for the current test. The CLI and the runner run in this process. */
export function useProject(...options: Parameters<typeof useBuiltProject>) {
  return useBuiltProject(...options).inThisProcess();
}
