import { expect, onTestFinished, test, vi } from 'vitest';
import { RunController } from '../../../src/runner/controller';
import { useProject, waitFor } from '../../support/project';

test('late news of a replaced run does not end the wait for the new one', async () => {
  const reconcile = vi.spyOn(RunController.prototype, 'reconcile');
  onTestFinished(() => reconcile.mockRestore());
  const project = useProject({ tasks: [{ id: 'a', run: 'echo old > a' }] });
  await project.run();
  const replaced = reconcile.mock.contexts.at(-1) as RunController;
  project.workflow({ tasks: [{ id: 'a', run: `${waitFor('go')}; echo new > a` }] });
  await project.run(0, '--fresh', '--detach');
  const { child, output } = project.start(['status', 'flow', '--watch', '--json']);
  await expect.poll(() => output.stdout).toContain('"runNumber":2');

  replaced.reconcile();
  project.open('go');

  await expect.poll(() => output.stdout).toContain('"state":"done"');
  child.kill();
  expect(output.stdout).not.toContain('"runNumber":1');
});
