import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Result, Rev } from '../common/revisions';
import { sha256 } from '../common/sha256';
import type { Joined } from '../git/join';
import { gitList } from '../git/run-git';
import type { TaskSpec } from '../plan/spec';
import type { Change, NewResult, ResultStore } from './results';

function standInFor(ids: string[]): string {
  return sha256(ids.join());
}

/** Results are the files of a shared workspace. Their ids only stand in, and never reach git. */
export class CheckoutResults implements ResultStore {
  readonly #folder: () => string;

  constructor(folder: () => string) {
    this.#folder = folder;
  }

  merge(commits: string[]): Promise<Joined> {
    const id = standInFor(commits.toSorted());
    return Promise.resolve({ merged: { commit: id, tree: id }, resolutions: [] });
  }

  commit({ tree, baseline }: NewResult): Promise<Result> {
    return Promise.resolve({ commit: tree, tree, baseline: baseline.commit });
  }

  /** The work is in the checkout already. */
  carry({ to }: Change, onto: string): Promise<{ tree: string; conflicts: string[] }> {
    return Promise.resolve({ tree: standInFor([to, onto]), conflicts: [] });
  }

  describe(): Promise<null> {
    return Promise.resolve(null);
  }

  changedFiles(): Promise<null> {
    return Promise.resolve(null);
  }

  startOf(_spec: TaskSpec, { baseline }: Result): Promise<string> {
    return Promise.resolve(baseline);
  }

  missingOutputs(_result: Result, paths: string[]): Promise<string[]> {
    return Promise.resolve(paths.filter((path) => !existsSync(join(this.#folder(), path))));
  }

  async filesOf(): Promise<string[]> {
    const folder = this.#folder();
    const files = await gitList(folder, [
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
    ]);
    return files.filter((path) => existsSync(join(folder, path))).sort();
  }

  read(_rev: Rev, path: string): Promise<Uint8Array | null> {
    return readFile(join(this.#folder(), path)).catch(() => null);
  }

  snapshot(): Promise<null> {
    return Promise.resolve(null);
  }

  editOnBranch(): Promise<null> {
    return Promise.resolve(null);
  }
}
