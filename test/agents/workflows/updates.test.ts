import { describe, expect, test } from 'vitest';
import { say, shell, writeFile } from '../../../scripts/tools/replies';
import type { Preview, Replies } from '../../../src/protocol/replies';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { note, statesOf, taskIn, waitFor } from '../../support/project';
import { MODES, sessionsOf } from '../rig';

const defaults = { agent: 'claude', mode: MODES.claude };
const isUpdate = (prompt: string) => prompt.includes('have changed upstream');
const api = (name: string) => ({ id: 'api', run: `echo "${name}" > api.txt` });
const ui = (more: object = {}) => ({ id: 'ui', dependencies: ['api'], prompt: 'Build.', ...more });

describe.each(NATIVE_NAMES)('%s', (agent) => {
  test('updates its work in a fresh session that knows the revisions and the change', async () => {
    const workflow = (name: string) => ({
      defaults: { agent, mode: MODES[agent] },
      tasks: [api(name), ui()],
    });
    const { project, requests } = await useAgentProject(workflow('old-name'), (request) => {
      if (isUpdate(request.prompt)) return say('It still fits.');
      if (request.turn === 0) return writeFile('ui.txt', 'button\n');
      return request.latest.includes('Make it blue') ? shell('echo blue >> ui.txt') : say('Done.');
    });
    await project.run();
    await project.decide(0, 'revise', 'ui', '-m', 'Make it blue.');

    project.workflow(workflow('new-name'));
    const preview = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
    expect(preview.tasks[1]).toMatchObject({
      action: 'maybe',
      keptWork: 'update',
      discardsAgentWork: false,
    });
    const status = await project.run();

    expect(requests.at(-1)!.prompt).toMatch(
      /^Build\.[^]*Make it blue\.[^]*-old-name\n> \+new-name/,
    );
    expect(sessionsOf(requests)).toBe(2);
    expect(project.integrated(status)).toMatchObject({
      'api.txt': 'new-name\n',
      'ui.txt': 'button\nblue\n',
    });
    expect(taskIn(status, 'ui')).toMatchObject({
      revisions: ['Make it blue.'],
      lastMessage: 'It still fits.',
    });
  });
});

test('with keep, a comment on the first of a chain calls the model for that task alone', async () => {
  const tasks = [
    { id: 'a', prompt: 'a' },
    { id: 'b', prompt: 'b', dependencies: ['a'], check: note() },
    { id: 'c', prompt: 'c', dependencies: ['b'] },
    { id: 'd', prompt: 'd', dependencies: ['c'], review: true },
  ];
  const { project, requests } = await useAgentProject(
    { defaults, tasks },
    ({ prompt, latest, turn }) => {
      if (turn === 0) return writeFile(`${prompt.trim()}.txt`, 'made\n');
      return latest.includes('Again')
        ? shell('echo again >> a.txt')
        : say(`Made ${prompt.trim()}.`);
    },
  );
  const before = await project.run(3);
  project.at(taskIn(before, 'd').worktree!).write({ 'by-hand.txt': 'mine\n' });
  requests.length = 0;

  const status = await project.decide(
    3,
    'revise',
    'a',
    '-m',
    'Again.',
    '--on-upstream-change',
    'keep',
  );

  expect(new Set(requests.map(({ prompt }) => prompt.trim()))).toEqual(new Set(['a']));
  expect(statesOf(status)).toEqual({
    a: 'accepted',
    b: 'accepted',
    c: 'accepted',
    d: 'review/requested',
  });
  expect(project.notes()).toEqual(['b', 'b']);
  const { branch, commit, lastMessage } = taskIn(status, 'c');
  expect([project.git('rev-parse', branch!), lastMessage]).toEqual([commit, 'Made c.']);
  expect(project.integrated(await project.decide(0, 'accept', 'd'))).toMatchObject({
    'a.txt': 'made\nagain\n',
    'c.txt': 'made\n',
    'by-hand.txt': 'mine\n',
  });
});

test('a conflict is part of the update, is never accepted, and does not break setup', async () => {
  const workflow = (name: string) => ({
    defaults: { ...defaults, onUpstreamChange: 'keep' },
    workspace: { setup: `! grep -s '^<<<<<<<' api.txt` },
    tasks: [api(name), ui({ check: 'true' })],
  });
  const { project, requests } = await useAgentProject(
    workflow('old'),
    ({ prompt, latest, turn }) => {
      if (!isUpdate(prompt)) return turn === 0 ? shell('echo old with ui > api.txt') : say('Done.');
      if (!latest.includes('Conflict markers remain in api.txt')) return say('Fine.');
      return shell('cp api.txt seen.txt; echo new with ui > api.txt; sed -i "s/^/- /" seen.txt');
    },
  );
  await project.run();
  project.workflow(workflow('new'));

  expect(project.integrated(await project.run())).toMatchObject({
    'api.txt': 'new with ui\n',
    'seen.txt':
      '- <<<<<<< upstream\n- new\n- =======\n- old with ui\n- >>>>>>> the work of this task\n',
  });
  expect(requests.at(-1)!.prompt).toContain('conflicts with those changes in: api.txt');
});

test('work that was cut short is carried, and finished by a fresh session', async () => {
  const workflow = (name: string) => ({
    defaults: { ...defaults, onUpstreamChange: 'keep' },
    tasks: [api(name), ui()],
  });
  const { project, requests } = await useAgentProject(workflow('old'), ({ prompt, turn }) => {
    if (turn > 0) return say('Done.');
    if (isUpdate(prompt)) return shell('echo rest >> ui.txt');
    return shell(`echo half > ui.txt; ${note('half')}; ${waitFor('never')}`);
  });
  await project.run(0, '--detach');
  await project.noted('half');
  await project.plait('stop', 'flow');
  project.workflow(workflow('new'));
  await project.plait('run', 'flow', '--task', 'api');
  const { stdout } = await project.plait('diff', 'flow', 'ui');
  expect(stdout.match(/^diff .*/gm)).toEqual(['diff --git a/ui.txt b/ui.txt']);

  expect(project.integrated(await project.run())).toMatchObject({
    'api.txt': 'new\n',
    'ui.txt': 'half\nrest\n',
  });
  expect(requests.at(-1)!.prompt).toContain('finish the task');
});

test("a person's commit on the task's branch is built on, and redo says what it drops", async () => {
  const workflow = (name: string) => ({
    defaults,
    tasks: [api(name), ui({ onUpstreamChange: 'keep' })],
  });
  const { project, requests } = await useAgentProject(workflow('old'), ({ latest, turn }) => {
    if (turn === 0) return writeFile('ui.txt', 'agent\n');
    return latest.includes('More') ? shell('echo revised >> ui.txt') : say('Done.');
  });
  const branch = taskIn(await project.run(), 'ui').branch!;
  const commitByHand = (line: string) => {
    project.git('switch', '-q', branch);
    project.write({ 'ui.txt': `${project.read('ui.txt')}${line}\n` });
    project.git('commit', '-qm', `Add ${line}`, 'ui.txt');
    project.git('switch', '-q', 'main');
  };

  commitByHand('person');
  // Plait does not move a branch that is checked out, and the person goes on committing.
  project.git('switch', '-q', branch);
  await project.decide(1, 'revise', 'ui', '-m', 'More.');
  commitByHand('late');
  const revised = await project.run();
  expect(project.integrated(revised)['ui.txt']).toBe('agent\nperson\nlate\nrevised\n');
  expect(taskIn(revised, 'ui').snapshots).toEqual([]);
  expect(requests.some(({ latest }) => latest.includes('keep those changes'))).toBe(true);

  commitByHand('again');
  project.workflow(workflow('new'));
  expect(project.integrated(await project.run())['ui.txt']).toBe(
    'agent\nperson\nlate\nrevised\nagain\n',
  );
  expect(project.git('log', '-1', '--format=%B', branch)).toMatch(/Add person[^]*Add again/);

  const redone = await project.json<Replies['redo']>(0, 'redo', 'flow', 'ui', '-m', 'Use tabs.');
  expect(redone.droppedRevisions).toEqual(['More.']);
  expect(project.integrated(await project.json(0, 'wait', 'flow'))['ui.txt']).toBe('agent\n');
  expect(requests.at(-1)!.prompt).toBe('Build.\n\nUse tabs.');
  expect((await project.plait('redo', 'flow', 'ui')).stdout).toMatch(
    /1 earlier revision:\n│ Use tabs/,
  );
});

test('one ticket is synced alone, with its work', async () => {
  const tasks = [
    { id: 'a', prompt: 'a' },
    { id: 'b', prompt: 'b' },
  ];
  const { project, requests } = await useAgentProject(
    { defaults, integration: false, tasks },
    ({ prompt, turn }) =>
      turn === 0 && !isUpdate(prompt) ? writeFile(`${prompt.trim()}.txt`, 'made\n') : say('Done.'),
  );
  const before = await project.run();
  project.commit({ 'teammate.txt': 'module\n' });
  requests.length = 0;

  const status = await project.json(0, 'sync', 'flow', 'a');

  expect(requests.map(({ prompt }) => prompt)).toEqual([expect.stringMatching(/^a\n[^]*\+module/)]);
  expect(project.filesAt(taskIn(status, 'a').commit!)).toMatchObject({
    'a.txt': 'made\n',
    'teammate.txt': 'module\n',
  });
  expect(taskIn(status, 'b')).toEqual(taskIn(before, 'b'));
});

test('in a shared workspace, the session is told that its upstream has changed', async () => {
  const workflow = (name: string) => ({
    defaults,
    executionMode: 'shared-workspace',
    tasks: [api(name), ui()],
  });
  const { project, requests } = await useAgentProject(workflow('old'), () => say('Done.'));
  await project.run();
  project.workflow(workflow('new'));
  await project.run(0, '--on-upstream-change', 'keep');
  project.workflow(workflow('newer'));
  await project.run();
  expect(requests.map(({ prompt }) => isUpdate(prompt))).toEqual([false, true]);
});
