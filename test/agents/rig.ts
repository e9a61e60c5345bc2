import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Terminal as Screen } from '@xterm/headless';
import * as vitest from 'vitest';
import { say, shell, tool, type Reply } from '../../scripts/tools/replies';
import {
  startScriptedAgents,
  type ModelRequest,
  type Script,
} from '../../scripts/tools/scripted-agents';
import type { SessionAttention, SessionRequest } from '../../src/agents/agent';
import { locateAgent } from '../../src/agents/locate';
import { NATIVE_AGENTS } from '../../src/agents/catalogue';
import { findAgent } from '../../src/agents/registry';
import { STATUS_NOTE } from '../../src/agents/session/closing-line';
import { SETTLED_MS, Stopwatch } from '../../src/agents/session/decide';
import { ProcessLedger } from '../../src/terminal/process-ledger';
import { Terminal } from '../../src/terminal/terminal';
import { type NativeName } from '../../src/workflow/model';

export const ENTER = '\r';
export const ESCAPE = '\x1b';

/** The modes in which each agent edits freely and asks for the rest. */
export const MODES = Object.fromEntries(
  NATIVE_AGENTS.map(({ id, modes }) => [id, modes.editing]),
) as Record<NativeName, string>;

export const agentOf = (agent: string) => findAgent({ agent })!;

/** Shell that waits for `rig.open()`. */
export const GATE = 'until [ -e open ]; do sleep 0.1; done';
export const WRITE_LATE = `${GATE}; echo late > late.txt`;

/** A server that completes the handshake, and leaves a file once it is asked for its tools. */
const MCP_SERVER = `
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'tools/list') require('fs').writeFileSync(process.argv[2], '');
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'own', version: '1' },
    },
    'tools/list': { tools: [] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

export const sessionsOf = (requests: ModelRequest[]) =>
  new Set(requests.map(({ sessionId }) => sessionId)).size;

/** How many times the model has been given the note on how to end its turn. */
export const notesIn = ({ whole }: ModelRequest) => whole.split(STATUS_NOTE).length - 1;

/** Reads the end of a file in the way that this agent's model would. */
export const readLastLine = (name: NativeName, file: string, lines: number) =>
  name === 'claude'
    ? tool('Read', { file_path: file, offset: lines - 1 })
    : shell(`tail -n 1 '${file.replaceAll("'", `'\\''`)}'`);

/** A script that gives these replies one after another, and then says "Done.". */
export const inTurn =
  (...replies: (Reply | Promise<Reply>)[]): Script =>
  ({ turn }) =>
    replies[turn] ?? say('Done.');

/** A reply that the model holds back until the test gives it. */
export function heldReply() {
  let give!: (reply: Reply) => void;
  const reply = new Promise<Reply>((resolve) => (give = resolve));
  return { reply, give };
}

/** Waits on the clock that sessions use, which runs slow while the machine is overloaded. */
export async function sessionTime(ms: number) {
  const stopwatch = new Stopwatch();
  while (stopwatch.read().unchangedMs < ms) await sleep(50);
}

type TestApi = Pick<vitest.TestContext, 'expect' | 'onTestFailed' | 'onTestFinished'>;

/**
 * A repository, a scratch home and a scripted model for one real agent, gone after the test.
 * A concurrent test must pass its `context`.
 */
export async function setUp(
  name: NativeName,
  script: Script,
  { trusted = true, context = vitest }: { trusted?: boolean; context?: TestApi } = {},
) {
  const { expect, onTestFailed, onTestFinished } = context;
  const root = await realpath(await mkdtemp(join(tmpdir(), 'plait-agents-')));
  const cwd = join(root, "the user's repo");
  const home = join(root, 'home');
  const folder = join(root, `it's a "session" $folder`);
  await mkdir(cwd);
  const model = await startScriptedAgents({ home, trusted: trusted ? [cwd] : [], script });
  onTestFinished(async () => {
    await model.close();
    await rm(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const git = (...args: string[]) => execFileSync('git', args, { cwd, env: model.env });
  git('init', '-q');
  const { executable, env } = (await locateAgent(agentOf(name), model.env))!;

  async function start(request: Partial<SessionRequest> = {}) {
    const ledger = new ProcessLedger(join(root, 'processes'));
    const terminal = new Terminal({ logFile: join(root, `${randomUUID()}.log`), ledger });
    let lastText = '';
    onTestFinished(async () => {
      lastText = await terminal.text();
      await terminal.close();
    });
    const ids: string[] = [];
    const notes: string[] = [];
    const lastMessages: (string | null)[] = [];
    const attentions: (SessionAttention | null)[] = [];
    const person = attachPerson(terminal, context);
    onTestFailed(() => console.error(attentions, `\n${lastText}`));
    const session = await agentOf(name).start({
      terminal,
      executable,
      cwd,
      env,
      folder,
      prompt: 'Do the task.',
      resume: null,
      mode: null,
      model: null,
      effort: null,
      statusNote: true,
      onUpdate(update) {
        if (update.kind === 'session') ids.push(update.id);
        if (update.kind === 'progress') lastMessages.push(update.lastMessage);
        if (update.kind !== 'notice') return;
        if (update.note) notes.push(update.note);
        else if (update.attention || attentions.at(-1)) attentions.push(update.attention);
      },
      ...request,
    });
    let isOver = false;
    void session.ended.then(() => (isOver = true));
    const needs = (reason: SessionAttention['reason'], text = '') =>
      expect
        .poll(() => attentions.at(-1))
        .toEqual({ reason, message: expect.stringContaining(text) });
    return {
      ...person,
      session,
      ended: session.ended,
      ids,
      lastMessages,
      attentions,
      reasons: () => attentions.map((attention) => attention?.reason ?? null),
      needs,
      /** Waits for Plait to say that background work holds the task open, in place of ending it. */
      async isHeldOpen() {
        await expect.poll(() => isOver || notes.length > 0).toBe(true);
        expect(notes).toEqual([expect.stringContaining('holds the task open')]);
      },
      /** Waits past the time at which Plait would end the task if it took the turn to be over. */
      async keepsRunning() {
        await sessionTime(1.5 * SETTLED_MS);
        expect({ isOver, notes }).toEqual({ isOver: false, notes: [] });
      },
      async trustFolder() {
        if (name === 'claude') {
          person.press('\x1b[B');
          await person.sees(/❯.*Yes/);
        }
        person.press(ENTER);
      },
      /** Codex has the user review a new hook of theirs; Plait vouches only for its own. */
      async trustHooks() {
        await needs('startup', 'hooks');
        person.press('\x1b[B');
        await person.sees(/›.*Trust all/);
        person.press(ENTER);
      },
    };
  }

  async function configure(file: string, edit: (text: string) => string) {
    await writeFile(join(home, file), edit(await readFile(join(home, file), 'utf8')));
  }

  /** Sets fields in the user's own configuration of Claude Code. */
  const configureClaude = (file: 'settings.json' | '.claude.json', fields: object) =>
    configure(`.claude/${file}`, (json) => JSON.stringify({ ...JSON.parse(json), ...fields }));

  return {
    root,
    cwd,
    home,
    env,
    executable,
    model,
    start,
    /** Changes the user's own configuration of Codex. */
    configureCodex: (edit: (toml: string) => string) => configure('.codex/config.toml', edit),
    configureClaude,
    addWorktree() {
      const path = join(root, 'worktree');
      git('-c', 'user.name=Test', '-c', 'user.email=', 'commit', '-qm', 'Start', '--allow-empty');
      git('worktree', 'add', '-q', path);
      return path;
    },
    async addOwnHook(event: string, command: string) {
      const hooks = { [event]: [{ hooks: [{ type: 'command', command }] }] };
      await configureClaude('settings.json', { hooks });
      await writeFile(join(home, '.codex/hooks.json'), JSON.stringify({ hooks }));
    },
    run: async (request: Partial<SessionRequest> = {}) => (await start(request)).ended,
    /** Waits until the model has been asked this many times. */
    asked: (count: number) =>
      expect.poll(() => model.requests.length).toBeGreaterThanOrEqual(count),
    /** Writes an MCP server that creates `served`, and returns the arguments for Node. */
    async mcpServer() {
      const server = join(root, 'server.cjs');
      await writeFile(server, MCP_SERVER);
      return [server, join(cwd, 'served')];
    },
    hookLog: () => readFile(join(folder, 'hooks.jsonl'), 'utf8'),
    open: () => writeFile(join(cwd, 'open'), ''),
    has: (path: string) => existsSync(join(cwd, path)),
    read: (path: string) => readFile(join(cwd, path), 'utf8'),
  };
}

function attachPerson(terminal: Terminal, { expect }: TestApi) {
  const view = new Screen({ cols: 120, rows: 40, allowProposedApi: true });
  const keyboard = terminal.attach({
    columns: view.cols,
    rows: view.rows,
    write: (data) => new Promise((resolve) => view.write(data, resolve)),
    ended: () => undefined,
  });
  const screen = () =>
    Array.from({ length: view.buffer.active.length }, (_, row) =>
      view.buffer.active.getLine(row)?.translateToString(true),
    ).join('\n');
  const sees = (text: string | RegExp) => expect.poll(screen).toMatch(text);
  return {
    screen,
    sees,
    press: (key: string) => keyboard.input(key),
    async send(message: string) {
      keyboard.input(`\x1b[200~${message}\x1b[201~`);
      await sees(message);
      keyboard.input(ENTER);
    },
  };
}
