import { expect, test } from 'vitest';
import { say, shell } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { statesOf, taskIn } from '../../support/project';
import { MODES } from '../rig';

const defaults = { agent: 'claude', mode: MODES.claude, onUpstreamChange: 'keep' };
const isUpdate = (prompt: string) => prompt.includes('have changed upstream');
const ui = (more: object = {}) => ({ id: 'ui', dependencies: ['api'], prompt: 'Build.', ...more });
const binary = (text: string) => `printf '\\0${text}' > logo.bin`;

test('a conflict without markers outlasts a second change, and is not settled by silence', async () => {
  const workflow = (run: string, setup = 'true') => ({
    defaults,
    workspace: { setup },
    tasks: [{ id: 'api', run }, ui()],
  });
  const { project, requests } = await useAgentProject(workflow(binary('old')), (request) => {
    const isFirst = request.turn === 0 && !isUpdate(request.prompt);
    return isFirst || request.latest.includes('Take yours') ? shell(binary('ui')) : say('Done.');
  });
  await project.run();
  // The update cannot begin.
  project.workflow(workflow(binary('new'), '[ $PLAIT_TASK = api ]'));
  expect(statesOf(await project.run(1)).ui).toBe('failed/workspace');

  project.workflow(workflow(`${binary('new')}; echo more > more.txt`));
  const status = await project.run(3);
  expect(statesOf(status).ui).toBe('review/conflict-untouched');
  const [, saved] = /git cat-file --filters (\S+):<path>/.exec(requests.at(-1)!.prompt)!;
  expect(project.git('cat-file', '--filters', `${saved}:logo.bin`)).toBe('\0ui');

  const revised = await project.decide(0, 'revise', 'ui', '-m', 'Take yours.');
  expect(taskIn(revised, 'ui')).toMatchObject({ state: 'accepted', warnings: [] });
});

test('kept work loses nothing to a change that is taken back, and is reviewed in a worktree', async () => {
  const workflow = (run: string) => ({
    defaults,
    tasks: [{ id: 'api', run }, ui({ review: true })],
  });
  const { project } = await useAgentProject(workflow('echo a > api.txt'), ({ turn }) =>
    turn === 0 ? shell('echo both > both.txt; echo ui > ui.txt') : say('Done.'),
  );
  const before = taskIn(await project.run(3), 'ui');
  project.workflow(workflow('echo a > api.txt; echo both > both.txt'));
  const { stdout, stderr } = await project.plait('run', 'flow');
  expect(stdout + stderr).not.toContain('(agent)');
  project.workflow(workflow('echo a > api.txt'));
  const after = taskIn(await project.run(3), 'ui');

  expect(project.filesAt(after.commit!)).toEqual(project.filesAt(before.commit!));
  expect(project.at(after.worktree!).read('ui.txt')).toBe('ui\n');
});

test('markers are not sent back to a blocked agent, and accepting them is an override', async () => {
  const workflow = (name: string) => ({
    defaults,
    tasks: [{ id: 'api', run: `echo ${name} > api.txt` }, ui()],
  });
  const { project, requests } = await useAgentProject(workflow('old'), ({ prompt, turn }) => {
    if (isUpdate(prompt)) return say('I cannot choose.\nPLAIT: blocked: Which name?');
    return turn === 0 ? shell('echo ui > api.txt') : say('Done.');
  });
  await project.run();
  project.workflow(workflow('new'));
  expect(statesOf(await project.run(3)).ui).toBe('review/blocked');
  expect(requests.filter(({ prompt }) => isUpdate(prompt))).toHaveLength(1);
  expect(taskIn(await project.decide(0, 'accept', 'ui'), 'ui')).toMatchObject({ overridden: true });
});

test('work that no longer gets through setup is updated', async () => {
  const workflow = (name: string) => ({
    defaults,
    workspace: { setup: '[ ! -e ui.txt ] || cmp api.txt ui.txt' },
    tasks: [{ id: 'api', run: `echo ${name} > api.txt` }, ui({ check: 'true' })],
  });
  const { project, requests } = await useAgentProject(workflow('old'), ({ turn }) =>
    turn === 0 ? shell('cp api.txt ui.txt') : say('Done.'),
  );
  await project.run();
  for (const policy of ['keep', 'update']) {
    project.workflow(workflow(policy));
    const status = await project.run(0, '--on-upstream-change', policy);
    expect(project.integrated(status)['ui.txt']).toBe(`${policy}\n`);
    expect(requests.at(-1)!.prompt).toMatch(/The setup command .*differ/);
  }
});
