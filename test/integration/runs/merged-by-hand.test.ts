import { expect, test } from 'vitest';
import { useProject, writer, type Project } from '../../support/project';

const JOURNAL = '.git/plait/runs/flow/1/journal.jsonl';

async function mergedByHand() {
  const project = useProject({ tasks: [writer('a'), writer('b')] });
  const { integration } = await project.run();
  const journal = project.read(JOURNAL);
  project.git('merge', '--quiet', '--no-ff', '--no-edit', integration.branch!);
  return { project, journal };
}

const undoMerge = (project: Project) => project.git('reset', '--quiet', '--hard', 'HEAD~1');

test('a run merged by hand shows as landed, and as done once the merge is undone', async () => {
  const { project, journal } = await mergedByHand();

  expect((await project.status()).state).toBe('landed');
  expect(await project.json(0, 'status')).toMatchObject([{ state: 'landed' }]);
  expect((await project.until(() => true)).state).toBe('landed');
  expect(await project.run(0, '--dry-run')).toMatchObject({ fresh: true, runNumber: 2 });
  expect((await project.refusal(1, 'sync', 'flow')).code).toBe('landed');
  expect((await project.refusal(1, 'redo', 'flow', 'a')).code).toBe('landed');
  await project.plait('shutdown');
  expect((await project.status()).state).toBe('landed');
  undoMerge(project);

  expect((await project.status()).state).toBe('done');
  expect(await project.json(0, 'status')).toMatchObject([{ state: 'done' }]);
  expect(project.read(JOURNAL)).toBe(journal);
  project.newNotes();
  expect(await project.decide(0, 'redo', 'a')).toMatchObject({ runNumber: 1, state: 'done' });
  expect(project.newNotes()).toEqual(['a']);
});

test('the first command after the merge is undone finds the run done', async () => {
  const { project } = await mergedByHand();
  await project.status();
  undoMerge(project);

  expect(await project.json(0, 'land', 'flow')).toMatchObject({ runNumber: 1, state: 'landed' });
  expect(project.read('a.txt')).toBe('a\n');
});

test('it can still land after clean, the undoing of the merge and a pruning gc', async () => {
  const { project } = await mergedByHand();
  await project.json(0, 'clean');
  expect(project.git('branch', '--list', 'plait/*')).toBe('');
  undoMerge(project);
  project.git('reflog', 'expire', '--expire=now', '--all');
  project.git('gc', '--quiet', '--prune=now');

  expect((await project.status()).state).toBe('done');
  expect((await project.plait('diff', 'flow', 'a')).stdout).toContain('+++ b/a.txt');
  await project.json(0, 'land', 'flow');

  expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  expect(project.newNotes()).toEqual(['a', 'b']);
});

test('the next run does not record that the last one landed', async () => {
  const { project } = await mergedByHand();
  const stateOfFirst = async () => (await project.json(0, 'status', 'flow', '--run', '1')).state;

  expect((await project.run()).runNumber).toBe(2);
  expect(await stateOfFirst()).toBe('landed');
  undoMerge(project);

  expect(await stateOfFirst()).toBe('done');
});

test('land --mark records it for good', async () => {
  const { project } = await mergedByHand();
  await project.json(0, 'land', 'flow', '--mark');
  undoMerge(project);
  await project.plait('shutdown');

  expect((await project.status()).state).toBe('landed');
});
