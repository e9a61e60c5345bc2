import { spawnSync } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { driver as claude } from '../../../src/agents/claude/driver';
import { driver as codex } from '../../../src/agents/codex/driver';
import type { Driver, AgentLaunch } from '../../../src/agents/driver';
import { followHooks, installHook, type HookCommand } from '../../../src/agents/session/hooks';

let folder: string;
let hook: HookCommand;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'plait-records-'));
  hook = await installHook(folder);
  return () => rm(folder, { recursive: true });
});

/** The rows of each file, by its path in the folder. */
type Records = Record<string, object[]>;

const timestamp = '2026-01-01T00:00:00Z';
const TRANSCRIPT = 'projects/repo/one.jsonl';
const STATUS = 'sessions/1.json';
const ROLLOUT = 'sessions/2026/01/01/rollout-one.jsonl';

const hooked = (transcript: string, event: string, fields = {}) => ({
  event,
  sessionId: 'one',
  transcript: join(folder, transcript),
  subagent: false,
  ...fields,
});
const rolled = (payload: object) => ({ timestamp, ordinal: 1, type: 'event_msg', payload });

/** A session whose turn ends with an error, or with none. */
const SESSIONS = {
  claude: (error: string | null): Records => ({
    'hooks.jsonl': [
      hooked(TRANSCRIPT, 'SessionStart', { source: 'startup' }),
      hooked(TRANSCRIPT, 'UserPromptSubmit', { prompt: 'Task.' }),
      hooked(TRANSCRIPT, error ? 'StopFailure' : 'Stop', { error, message: 'Over.', wakeUps: [] }),
    ],
    [STATUS]: [{ sessionId: 'one', startedAt: 1, status: 'idle' }],
    [TRANSCRIPT]: [
      {
        type: 'assistant',
        timestamp,
        isApiErrorMessage: error !== null,
        message: { id: 'a', content: [{ text: 'Over.' }], usage: { input_tokens: 9 } },
      },
      { type: 'cost-state', totalCostUSD: 0.5 },
    ],
  }),
  codex: (error: string | null): Records => ({
    'hooks.jsonl': [hooked(ROLLOUT, 'SessionStart')],
    [ROLLOUT]: [
      rolled({ type: 'task_started' }),
      rolled({ type: 'item_completed', item: { type: 'UserMessage' } }),
      rolled({ type: 'token_usage_record', usage: { input_tokens: 9, output_tokens: 1 } }),
      rolled({ type: 'task_complete', error: error && { message: error } }),
    ],
  }),
};

const damage = fc.record({
  file: fc.nat(),
  at: fc.nat(),
  manner: fc.constantFrom('cut', 'bytes', 'value'),
  bytes: fc.uint8Array({ maxLength: 8 }),
  value: fc.oneof(fc.json({ maxDepth: 2 }), fc.constantFrom('-1', '1e999', '"__proto__"', '""')),
});
type Damage = typeof damage extends fc.Arbitrary<infer Value> ? Value : never;

function damaged(text: string, { at, manner, bytes, value }: Damage): Buffer {
  const whole = Buffer.from(text);
  const place = at % whole.length;
  if (manner === 'cut') return whole.subarray(0, place);
  if (manner === 'bytes') {
    return Buffer.concat([whole.subarray(0, place), bytes, whole.subarray(place + 1)]);
  }
  const values = [...text.matchAll(/(?<=":)("[^"]*"|[\w.]+)/g)];
  const { index, 0: old } = values[at % values.length]!;
  return Buffer.from(text.slice(0, index) + value + text.slice(index + old.length));
}

async function observed(driver: Driver<unknown>, records: Records, shown: string, harm?: Damage) {
  const files = Object.entries(records);
  for (const [index, [path, rows]] of files.entries()) {
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
    const hit = harm && harm.file % files.length === index;
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), hit ? damaged(text, harm) : text);
  }
  const launch = {
    id: 'one',
    resume: null,
    startedAt: 0,
    env: { CLAUDE_CONFIG_DIR: folder },
    hook,
  };
  const watcher = driver.watch(launch as unknown as AgentLaunch);
  const signals = [watcher.readOsc?.(7501, shown) ?? [], await watcher.collect()].flat();
  return { ...driver.readState(signals, true), usage: await watcher.usage() };
}

describe.each([
  ['claude', claude],
  ['codex', codex],
] as const)('the records of %s', (name, driver) => {
  const session = SESSIONS[name];

  test('when damaged, they make no failed turn a success and no count absurd', async () => {
    expect((await observed(driver, session(null), 'state=done')).state.kind).toBe('complete');
    expect((await observed(driver, session('Down.'), 'state=error')).state.kind).toBe('halted');
    await fc.assert(
      fc.asyncProperty(damage, async (harm) => {
        const { state, usage } = await observed(driver, session('Down.'), 'state=error', harm);
        expect(state.kind).not.toBe('complete');
        for (const amount of [usage.inputTokens, usage.outputTokens, usage.costUsd ?? 0]) {
          expect(amount >= 0 && Number.isFinite(amount)).toBe(true);
        }
      }),
      { seed: 1, numRuns: 250 },
    );
  });

  test("another session's hook does not end this one's turn", async () => {
    const records = session(null);
    const [start, ...rest] = records['hooks.jsonl']!;
    const own = [start!, ...rest.slice(0, -1)];
    const transcript = join(folder, 'two.jsonl');
    const foreign = [start, ...rest].map((row) => ({ ...row, sessionId: 'two', transcript }));
    const { state } = await observed(
      driver,
      { ...records, 'hooks.jsonl': [...own, ...foreign] },
      'state=done',
    );
    expect(state.kind).toBe('unreadable');
  });
});

test('the hook meets damaged input with one line at most, and never blocks the agent', async () => {
  const event = JSON.stringify({
    hook_event_name: 'Stop',
    session_id: 'one',
    tool_input: { questions: 'none' },
    session_crons: null,
    background_tasks: null,
  });
  await writeFile(hook.log, '');
  const inputs = fc.sample(damage, { seed: 1, numRuns: 12 }).map((harm) => damaged(event, harm));
  for (const input of ['', 'null', '{"session_crons":1}', ...inputs, event]) {
    const { status, stdout, stderr } = spawnSync(hook.file, hook.args, { input, encoding: 'utf8' });
    expect([0, 1]).toContain(status);
    expect(stdout + stderr).toMatch(/^(Plait could not record a hook event: .*\n)?$/);
  }
  expect((await followHooks(hook).read()).at(-1)).toMatchObject({ event: 'Stop' });
});
