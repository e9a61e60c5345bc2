import { expect, test } from 'vitest';
import { setHook, subjectsSince } from '../../support/landing';
import { isAlive, note, useProject, waitFor, writer } from '../../support/project';
import { stateOfCheckout } from '../runs/untouched';

test('a landing whose runner is killed is left to git, and then to the person', async () => {
  const project = useProject({ tasks: [writer('a')] }).withRunnerProcess();
  const { base } = await project.run();
  project.write({ 'README.md': 'An edit of my own.\n' });
  setHook(project, 'pre-commit', `${note('$PPID')}; ${note('hook')}; ${waitFor('go')}; exit 1`);
  const landing = project.plait('land', 'flow', '--squash');
  await project.noted('hook');
  await project.killRunner();
  await landing;
  project.open('go');
  await expect.poll(() => isAlive(Number(project.notes().at(-2)))).toBe(false);
  setHook(project, 'pre-commit', 'true');
  const left = stateOfCheckout(project);

  // The person may have gone on in the checkout since, so the next runner touches nothing.
  const { remedy } = await project.refusal(1, 'land', 'flow', '--squash');
  expect([remedy, stateOfCheckout(project)]).toEqual([
    expect.stringContaining('`git reset --merge`'),
    left,
  ]);
  project.git('reset', '--merge');
  await project.json(0, 'land', 'flow', '--squash');

  expect(subjectsSince(project, base!)).toEqual(['Land flow (run 1)']);
  expect(project.read('README.md')).toBe('An edit of my own.\n');
});
