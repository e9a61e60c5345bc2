import { expect, test } from 'vitest';
import { carryWork, unresolvedConflicts } from '../../../src/git/carry';
import { findRepository } from '../../../src/git/repository';
import { useGitRepository, type Files } from '../../support/git-repository';

const pointer = (oid: string) => `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\n`;
const lines = 'A line that stays.\n'.repeat(20);

test('every kind of conflict is found again, by its markers or as untouched', async () => {
  const folder = useGitRepository();
  const repository = await findRepository(folder.path);
  const version = (side: string, more: Files) => {
    folder.commit({ binary: `\0${side}`, large: pointer(side), ...more });
    return folder.git('rev-parse', 'HEAD^{tree}');
  };
  const from = version('old', { old: `${lines}old\n`, deleted: 'old\n' });
  const to = version('own', { old: `${lines}own\n`, deleted: 'own\n' });
  const onto = version('new', { old: null, renamed: `${lines}new\n`, deleted: null });

  const { tree, conflicts } = await carryWork(repository, { from, to }, onto);

  const trees = { baseline: onto, before: tree, after: tree };
  expect(await unresolvedConflicts(repository, conflicts, trees)).toEqual({
    marked: ['renamed'],
    untouched: ['binary', 'deleted', 'large'],
  });
  expect(folder.filesAt(tree)).toMatchObject({ binary: '\0new', large: pointer('new') });
});
