import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { note, statesOf, taskIn, useProject, waitFor, writer } from '../../support/project';

const FIX = {
  inputs: {
    ticket: { description: 'Its number' },
    tone: { default: 'calm', options: ['calm', 'loud'] },
  },
  tasks: [
    {
      id: 'fix',
      title: 'Fix ${{ inputs.ticket }}',
      run: `${note()}; printf %s "$PLAIT_INPUT_TICKET" > ticket`,
    },
    { id: 'say', run: `${note()}; echo "$TONE" > tone`, env: { TONE: 'so ${{ inputs.tone }}' } },
    writer('other', [], { check: `${note('check')}; test -n "$PLAIT_INPUT_TONE"` }),
  ],
};

test('inputs stay with the run, and a changed one repeats only what uses it', async () => {
  const project = useProject(FIX);
  expect(await project.refusal(2, 'run', 'flow')).toMatchObject({
    code: 'missing-input',
    message: expect.stringContaining('ticket (Its number)'),
  });
  for (const wrong of ['tone=odd', 'tiket=1', 'ticket', 'ticket=@nowhere'])
    await project.refusal(2, 'run', 'flow', '--set', 'ticket=1', '--set', wrong);
  expect((await project.status()).state).toBeNull();

  const hostile = '$(touch owned); ${{ inputs.tone }} "=';
  const first = await project.run(0, '--set', `ticket=${hostile}`);
  expect(project.integrated(first)).toMatchObject({ ticket: hostile, tone: 'so calm\n' });
  expect(taskIn(first, 'fix').title).toBe(`Fix ${hostile}`);
  expect(project.newNotes()).toEqual(['check', 'fix', 'other', 'say']);

  await project.plait('shutdown');
  expect((await project.run(0, '--set', 'tone=loud')).inputs).toEqual({
    ticket: hostile,
    tone: 'loud',
  });
  expect(project.newNotes()).toEqual(['check', 'say']);

  project.write({ 'ticket.txt': '\uFEFFone\r\ntwo\r\n' });
  expect(project.integrated(await project.run(0, '--set', 'ticket=@ticket.txt')).ticket).toBe(
    'one\ntwo',
  );
  expect(project.newNotes()).toEqual(['fix']);
});

test('a value cannot lead out of the repository, or name an impossible branch', async () => {
  const fields = { outputs: 'notes/${{ inputs.n }}.md', branchName: 'fix/${{ inputs.b }}' };
  const run = 'mkdir notes; touch "notes/$PLAIT_INPUT_N.md"';
  const project = useProject({
    inputs: { n: { default: 'a' }, b: { default: '1' } },
    tasks: [{ id: 'a', run, ...fields }],
  });
  for (const wrong of ['n=../../x', 'b=a b'])
    expect((await project.refusal(2, 'run', 'flow', '--set', wrong)).code).toBe('invalid-value');
  expect(taskIn(await project.run(), 'a')).toMatchObject({
    branch: 'fix/1',
    checks: [{ name: 'notes/a.md' }],
  });
});

test('runs with an alias are live side by side, and go by it in every command', async () => {
  const run = `${note('$PLAIT_WORKFLOW')}; ${waitFor('go')}; touch "t$PLAIT_INPUT_N"`;
  const project = useProject({ inputs: { n: {} }, tasks: [{ id: 'a', run }] });
  await project.run(0, '--as', 't1', '--set', 'n=1', '--detach');
  await project.json(0, 'run', 'flow@t2', '--set', 'n=2', '--detach');
  await project.noted('flow@t1');
  await project.noted('flow@t2');
  project.open('go');
  for (const name of ['flow@t1', 'flow@t2']) {
    await project.json(0, 'wait', name);
    expect((await project.json(0, 'run', name)).workflow).toBe(name);
    await project.json(0, 'land', name);
  }
  expect(project.filesAt('HEAD')).toMatchObject({ t1: '', t2: '' });
  expect(project.notes()).toHaveLength(2);
  expect((await project.status()).state).toBeNull();
  expect((await project.refusal(2, 'run', 'flow', '--as', 'a/b')).code).toBe('invalid-alias');
});

test.each([[[]], [['--linear']], [['--squash']]])(
  'a run waits for another, and starts from its result: land %j',
  async (how) => {
    const project = useProject({ tasks: [{ id: 'b', run: `${note()}; cp a.txt b.txt` }] });
    project.workflow({ tasks: [{ id: 'a', run: `${waitFor('go')}; echo a > a.txt` }] }, 'first');
    expect((await project.refusal(1, 'run', 'flow', '--after', 'first')).code).toBe('no-run');
    await project.json(0, 'run', 'first', '--detach');
    const waiting = await project.run(0, '--after', 'first', '--detach');
    expect([waiting.state, statesOf(waiting)]).toEqual(['running', { b: 'waiting/after' }]);
    expect((await project.refusal(2, 'run', 'first', '--after', 'flow')).code).toBe(
      'invalid-after',
    );

    await project.json(0, 'stop', 'first');
    expect((await project.json(3, 'wait', 'flow')).state).toBe('paused');
    project.open('go');
    await project.json(0, 'run', 'first');
    expect(project.integrated(await project.json(0, 'wait', 'flow'))['b.txt']).toBe('a\n');
    await project.run();
    expect(project.notes()).toEqual(['b']);
    await project.json(0, 'land', 'flow', ...how);
    expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'a\n', 'b.txt': 'a\n' });
  },
);

test('a run that was done is not, while it waits for another', async () => {
  const project = useProject({
    notify: 'cat >> "$NOTES/notes"',
    tasks: [{ id: 'b', run: 'ls > b' }],
  });
  project.workflow({ tasks: [{ id: 'a', run: 'test -e "$NOTES/ok"' }] }, 'first');
  await project.run();
  await project.json(1, 'run', 'first');
  expect(statesOf(await project.run(3, '--after', 'first'))).toEqual({ b: 'waiting/after' });
  await project.refusal(1, 'land', 'flow');
  await expect.poll(() => project.notes().join()).toContain('first, which does not go on');

  project.open('ok');
  project.workflow({ integration: false, tasks: [{ id: 'a', run: 'true' }] }, 'first');
  await project.json(0, 'run', 'first', '--fresh');
  expect((await project.json(3, 'wait', 'flow')).state).toBe('paused');
});

test('a run that has landed is not brought back by one that follows it', async () => {
  const project = useProject({ tasks: [writer('b')] });
  project.workflow({ tasks: [writer('a')] }, 'first');
  await project.json(0, 'run', 'first');
  await project.json(0, 'land', 'first', '--squash');
  project.git('rm', '--quiet', 'a.txt');
  project.commit();
  expect(project.integrated(await project.run(0, '--after', 'first'))).not.toHaveProperty([
    'a.txt',
  ]);
});

test('a run that waits goes on after a restart of the runner', async () => {
  const project = useProject({ tasks: [{ id: 'b', run: 'cp a.txt b.txt' }] });
  project.workflow({ tasks: [writer('a', [], { review: true })] }, 'first');
  await project.json(3, 'run', 'first');
  expect((await project.run(3, '--after', 'first')).state).toBe('needs-input');
  await project.plait('shutdown');
  await project.json(0, 'accept', 'first', 'a');
  await project.json(0, 'wait', 'first');
  expect(project.integrated(await project.json(0, 'wait', 'flow'))['b.txt']).toBe('a\n');
});

test('a workflow in a subfolder is found from there, and `cwd` is where its commands start', async () => {
  const flow = {
    defaults: { cwd: 'packages/app' },
    finalCheck: 'test -e here',
    tasks: [
      {
        id: 'a',
        run: 'basename "$PWD" > here',
        check: 'test -e here',
        outputs: 'packages/app/here',
      },
      { id: 'top', cwd: '.', run: 'touch top' },
      { id: 'lost', cwd: 'nowhere', run: 'true' },
    ],
  };
  const project = useProject(undefined, {
    'packages/app/.plait/workflows/app.json': JSON.stringify(flow),
  });
  const inFolder = async (...args: string[]) =>
    JSON.parse(
      (await project.start([...args, '--json'], { cwd: join(project.path, 'packages/app') }).done)
        .stdout,
    ) as RunStatus;

  expect(taskIn(await inFolder('run', 'app'), 'lost').message).toContain(
    'There is no folder nowhere',
  );
  await inFolder('skip', 'app', 'lost');
  const status = await project.json(0, 'wait', 'app');
  expect(project.integrated(status)).toMatchObject({ 'packages/app/here': 'app\n', top: '' });
});
