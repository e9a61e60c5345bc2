import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { RunHistory } from '../../../src/protocol/history';
import { keepAwakeCommand } from '../../../src/runner/keep-awake';
import { note, taskIn, useProject, waitFor, writer } from '../../support/project';

test('`notify` hears once of each thing that a person should know', async () => {
  const tasks = [
    { id: 'a', run: 'touch a', review: true },
    { id: 'b', dependencies: ['a'], run: 'test -e "$NOTES/ok"' },
  ];
  const project = useProject({ notify: 'cat >> "$NOTES/notes"', tasks });
  const heard = () => project.notes().map((line) => JSON.parse(line) as { event: string });
  await project.run(3);
  await expect
    .poll(heard)
    .toMatchObject([{ event: 'needs-input', workflow: 'flow', task: 'a', reason: 'requested' }]);
  await project.plait('shutdown');
  await project.run(3);
  await project.decide(1, 'accept', 'a');
  await expect.poll(heard).toHaveLength(2);
  project.open('ok');
  await project.run();
  await project.run();
  await expect
    .poll(() => heard().map(({ event }) => event))
    .toEqual(['needs-input', 'failed', 'done']);
});

test('a `notify` command that hangs or fails holds nothing up, and its failure is shown', async () => {
  const project = useProject({
    notify: `${waitFor('go')}; echo Unreachable >&2; exit 7`,
    tasks: [writer('a')],
  });
  await project.run();
  project.open('go');
  const { notifyFailure, state } = await project.until((status) => !!status.notifyFailure);
  expect([state, notifyFailure]).toEqual(['done', 'The command exited with code 7. Unreachable']);
});

test("the manual's webhook gets the event", async () => {
  const bodies: unknown[] = [];
  const server = createServer(
    (request, response) =>
      void json(request).then((body) => response.end(String(bodies.push(body)))),
  );
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const [, notify] = /^notify: >-\n +(curl .*)$/m.exec(readFileSync('docs/overnight.md', 'utf8'))!;
  const project = useProject({ notify, tasks: [writer('a')] });
  project.env.WEBHOOK_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  await project.run();
  await expect
    .poll(() => bodies)
    .toMatchObject([{ event: 'done', message: 'flow: run 1 is done.' }]);
});

test("the system's tool keeps the machine awake for as long as tasks work", async () => {
  const project = useProject({ tasks: [{ id: 'a', run: waitFor('go') }] });
  const tool = join(project.notesFolder, keepAwakeCommand(process.platform)![0]);
  writeFileSync(tool, `#!/bin/sh\n${note('held')}; cat; ${note('released')}\n`);
  chmodSync(tool, 0o755);
  Object.assign(project.env, {
    PLAIT_KEEP_AWAKE: '1',
    PATH: `${project.notesFolder}:${project.env.PATH}`,
  });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toEqual(['held']);
  project.open('go');
  await expect.poll(() => project.notes()).toEqual(['held', 'released']);
});

test('`attach` refuses without a terminal', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: waitFor('go') }] });
  await project.run(0, '--detach');
  await project.untilTask('a', 'running/command');
  expect((await project.refusal(2, 'attach', 'flow', 'a')).remedy).toContain(
    'plait logs flow a --follow',
  );
});

test('the history has every run, attempt, verdict and decision', async () => {
  const project = useProject({
    tasks: [writer('a', [], { check: 'test -e "$NOTES/ok"' }), writer('b')],
  });
  expect(await project.json(0, 'history', 'flow')).toEqual([]);
  await project.run(1);
  project.open('ok');
  await project.decide(0, 'redo', 'a');
  await project.run(0, '--fresh');
  await project.plait('shutdown');

  const [first, second] = await project.json<RunHistory[]>(0, 'history', 'flow', 'a');
  expect(first!.tasks).toMatchObject([
    {
      id: 'a',
      decisions: [{ decision: 'redo' }],
      attempts: [
        {
          number: 1,
          outcome: 'discarded',
          failure: expect.stringContaining('The check'),
          verdicts: [{ outcome: 'fail' }],
        },
        { number: 2, outcome: 'accepted', verdicts: [{ outcome: 'pass' }] },
      ],
    },
  ]);
  expect(first!.workedMs).toBeGreaterThan(0);
  expect(second).toMatchObject({ runNumber: 2, state: 'done' });
  expect((await project.plait('history', 'flow')).stdout).toMatch(
    /run 1.*attempt 1: discarded.*you: redo.*attempt 2.*run 2/s,
  );
  await project.refusal(2, 'history', 'flow', 'c');
});

test('a failure quotes its error, and the report keeps all text inert', async () => {
  const crash = `${process.execPath} -e 'throw new TypeError("no " + "such | thing")'`;
  const project = useProject({
    tasks: [{ id: 'a', title: '<b>@all</b> | fixes #1', run: crash }, writer('b')],
  });
  expect(taskIn(await project.run(1), 'a').message).toMatch(
    /exited with code 1: TypeError: no such \| thing$/,
  );

  const { stdout } = await project.plait('status', 'flow', '--markdown');
  expect(stdout).toContain('## flow, run 1: failed\n\n- 1 of 2 tasks accepted');
  const row = stdout.split('\n').find((line) => line.includes('**failed (exit)**'))!;
  expect(row).toContain('TypeError: no such \\| thing');
  expect(row.split(/(?<!\\)\|/)).toHaveLength(7);
  expect(stdout).not.toMatch(/<b>|@all|fixes #1/);
  await project.refusal(2, 'status', '--markdown');
});
