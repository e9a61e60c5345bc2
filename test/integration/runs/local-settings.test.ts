import { expect, onTestFinished, test, vi } from 'vitest';
import { claude } from '../../../src/agents/claude/descriptor';
import { localSettings } from '../../../src/executor/worktree/personal-files';
import { note, useProject } from '../../support/project';

const FILE = '.claude/settings.local.json';

function asOnWindows() {
  const files = claude.localSettings('win32');
  const spy = vi.spyOn(claude, 'localSettings').mockReturnValue(files);
  onTestFinished(() => spy.mockRestore());
}

const history = (project: ReturnType<typeof useProject>) =>
  project.git('log', '--patch', '--branches', '--glob=refs/plait');

test('Claude Code needs a copy of its local settings on Windows only', () => {
  expect([localSettings('linux'), localSettings('darwin')]).toEqual([[], []]);
  expect(localSettings('win32')).toEqual([FILE]);
});

test('each task gets the local settings of the checkout, and no result has them', async () => {
  asOnWindows();
  const run = `${note(`$(cat ${FILE})`)}; echo $((6 * 7))-approved >> ${FILE}; touch $PLAIT_TASK; git add -A`;
  const project = useProject({
    tasks: [
      { id: 'a', run },
      { id: 'b', run, dependsOn: ['a'] },
    ],
  });
  project.write({ [FILE]: 'secret\n' });

  await project.run();

  expect(project.notes()).toEqual(['secret', 'secret']);
  expect(history(project)).not.toMatch(/secret|42-approved/);
  expect(project.read(FILE)).toBe('secret\n');
});

test('what a person approves in a worktree is in no result', async () => {
  asOnWindows();
  const run = `mkdir .claude; echo $((6 * 7))-approved > ${FILE}; echo $((6 * 7))-work > work`;
  const project = useProject({ tasks: [{ id: 'a', run }] });

  await project.run();

  expect(history(project)).toContain('42-work');
  expect(history(project)).not.toContain('42-approved');
});

test('committed local settings stay as they were committed', async () => {
  asOnWindows();
  const tasks = [{ id: 'a', run: note(`$(cat ${FILE})`) }];
  const project = useProject({ tasks }, { [FILE]: 'committed\n' });
  project.write({ [FILE]: 'edited\n' });

  await project.run();

  expect(project.notes()).toEqual(['committed']);
});
