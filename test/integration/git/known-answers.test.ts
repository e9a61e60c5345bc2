import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { findRepository } from '../../../src/git/repository';
import { sortByContainment } from '../../../src/runner/base-branch';
import { useGitRepository, type GitFolder } from '../../support/git-repository';

async function containsIn({ path }: GitFolder) {
  const repository = await findRepository(path);
  return async (tip: string, commit: string) =>
    (await sortByContainment(repository, [commit], tip)).contained.includes(commit);
}

test('git is asked once about two commits, and every time about a branch', async () => {
  const project = useGitRepository();
  const contains = await containsIn(project);
  const [first, second] = [project.commit(), project.commit()];
  expect(await contains(second, first)).toBe(true);
  expect(await contains(first, second)).toBe(false);
  expect(await contains('main', second)).toBe(true);
  project.git('reset', '--quiet', '--hard', first);
  expect(await contains('main', second)).toBe(false);

  rmSync(join(project.path, '.git'), { recursive: true });
  expect(await contains(second, first)).toBe(true);
  expect(await contains(first, second)).toBe(false);
});

test('history that is fetched later counts', async () => {
  const origin = useGitRepository();
  const clone = origin.at(join(origin.root, 'clone'));
  const [first, second] = [origin.commit(), origin.commit()];
  origin.git('clone', '--quiet', '--depth=1', pathToFileURL(origin.path).href, clone.path);
  const contains = await containsIn(clone);
  expect(await contains(second, first)).toBe(false);
  clone.git('fetch', '--quiet', '--unshallow');
  expect(await contains(second, first)).toBe(true);

  const third = origin.commit();
  expect(await contains(third, first)).toBe(false);
  clone.git('fetch', '--quiet');
  expect(await contains(third, first)).toBe(true);
});
