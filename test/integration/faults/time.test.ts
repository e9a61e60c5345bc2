import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../../../src/common/version';
import { PROTOCOL_VERSION } from '../../../src/protocol/address';
import type { RunHistory } from '../../../src/protocol/history';
import type { DoctorReport } from '../../../src/protocol/replies';
import { speakOver } from '../../../src/protocol/wire';
import { OLDER_VERSION, startOlderRunner } from '../../support/older-plait';
import {
  note,
  statesOf,
  taskIn,
  useBuiltProject,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

const YEAR_MS = 365 * 86_400_000;
const SHIFTED_DATE = `
  const { now } = Date;
  Date.now = () => now() + Number(require('node:fs').readFileSync(__dirname + '/shift', 'utf8'));
`;

test('a clock that jumps either way fails no task', async () => {
  // The sleep lets the runner check the timeout at least once after the jump.
  const gated = (id: string) => `${note()}; ${waitFor(id)}; sleep 0.3; touch ${id}.txt`;
  const project = useProject({
    defaults: { timeout: '1h' },
    tasks: [
      { id: 'a', run: gated('a') },
      { id: 'b', run: gated('b'), dependencies: ['a'] },
    ],
  }).withRunnerProcess();
  const clock = project.at(project.root);
  clock.write({ 'clock.cjs': SHIFTED_DATE, shift: '0' });
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(project.root, 'clock.cjs'))}` };
  const began = Date.now();
  await project.start(['run', 'flow', '--detach'], { env }).done;
  const startedInYear = {};

  for (const [id, shift] of [
    ['a', YEAR_MS],
    ['b', -YEAR_MS],
  ] as const) {
    await project.noted(id);
    clock.write({ shift: String(shift) });
    const { workingSince } = taskIn(await project.untilTask(id, 'running/command'), id);
    startedInYear[id] = Math.round((Date.parse(workingSince!) - began) / YEAR_MS);
    project.open(id);
  }

  const status = await project.json(0, 'wait', 'flow');
  expect(startedInYear).toEqual({ a: 0, b: 1 });
  expect(statesOf(status)).toEqual({ a: 'accepted', b: 'accepted' });
  // By the date, b ended two years before it began.
  expect(taskIn(status, 'b').workedMs).toSatisfy((ms) => ms >= 0 && ms <= Date.now() - began);
  await project.killRunner();
  expect(Object.keys(project.integrated(await project.run()))).toEqual([
    'README.md',
    'a.txt',
    'b.txt',
  ]);
  expect(project.notes()).toEqual(['a', 'b']);
});

test('the time in which the runner was dead is no work, but the silent time before it is', async () => {
  const tasks = [{ id: 'a', run: `${note()}; ${waitFor('go')}` }];
  const project = useProject({ tasks }).withRunnerProcess();
  const clock = project.at(project.root);
  clock.write({ 'clock.cjs': SHIFTED_DATE, shift: '0' });
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(project.root, 'clock.cjs'))}` };
  await project.start(['run', 'flow', '--detach'], { env }).done;
  await project.noted('a');
  clock.write({ shift: String(YEAR_MS) });
  const journal = join(project.path, '.git/plait/runs/flow/1/journal.jsonl');
  await expect.poll(() => statSync(journal).mtimeMs).toBeGreaterThan(Date.now() + YEAR_MS / 2);
  await project.killRunner();

  clock.write({ shift: String(3 * YEAR_MS) });
  await project.start(['status'], { env }).done;

  const [history] = await project.json<RunHistory[]>(0, 'history', 'flow');
  const times = [taskIn(await project.status(), 'a').workedMs, history!.workedMs];
  expect(times.map((ms) => Math.round(ms / YEAR_MS))).toEqual([1, 1]);
});

test('after an update the old runner finishes its work, and then makes way', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: waitFor('go') }, writer('b', ['a'])] });
  const runnerVersion = async () => (await project.json<DoctorReport>(0, 'doctor')).runner.version;
  startOlderRunner(project, 'run', 'flow', '--detach');

  expect(await runnerVersion()).toBe(OLDER_VERSION);
  project.open('go');
  expect((await project.json(0, 'wait', 'flow')).state).toBe('done');
  expect(await runnerVersion()).toBe(VERSION);
  expect((await project.json(0, 'land', 'flow')).state).toBe('landed');
});

test('a runner that speaks a newer protocol is named, and sent nothing but the greeting', async () => {
  const project = useBuiltProject({ tasks: [writer('a')] });
  const socket = join(mkdtempSync(join(project.root, 's')), 'sock');
  const heard: string[] = [];
  const newer = createServer((client) => {
    const connection = speakOver(client);
    connection.onRequest((method) => {
      heard.push(method);
      return { protocol: PROTOCOL_VERSION + 1, version: '99.0.0', pid: process.pid };
    });
    connection.listen();
  });
  await once(newer.listen(socket), 'listening');
  const address = { pid: process.pid, socket, commonDir: join(project.path, '.git') };
  project.write({ '.git/plait/runner.json': JSON.stringify(address) });

  const refusal = await project.refusal(1, 'run', 'flow').finally(() => newer.close());

  expect(refusal).toMatchObject({
    code: 'runner-version',
    remedy: expect.stringMatching(/Update/),
  });
  expect(heard).toEqual(['hello']);
});

test('of a thousand runs, a runner opens only the latest', async () => {
  const project = useProject({ tasks: [writer('a')] }).withRunnerProcess();
  const runs = join(project.path, '.git/plait/runs/flow');
  // To open a named pipe that nobody writes to is to wait forever.
  const journals = Array.from({ length: 999 }, (_, i) => join(runs, `${i + 1}`, 'journal.jsonl'));
  await project.runnerPid();
  for (const journal of journals) mkdirSync(dirname(journal), { recursive: true });
  execFileSync('mkfifo', journals);
  await project.run();
  await project.plait('shutdown');

  expect(await project.status()).toMatchObject({ runNumber: 1000, state: 'done' });
});
