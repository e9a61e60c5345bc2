import type { Origin } from '../../engine/events';
import type { Rev } from '../../engine/records';
import { listRevs } from '../../git/revisions';
import { allTasksOf } from '../../protocol/status';
import type { Runs } from '../live/runs';
import type { Member } from './members';

/** Finds out which results of earlier runs a run's base lacks. Each is looked up once. */
export class EarlierResults {
  /** Commits that the repository does not have, and that are not known to have landed. */
  readonly missing: string[] = [];
  readonly #known = new Map<string, Rev | null>();
  readonly #runs: Runs;
  readonly #origin: Origin;

  constructor(runs: Runs, origin: Origin) {
    this.#runs = runs;
    this.#origin = origin;
  }

  unlanded(commits: string[]): Rev[] {
    return commits.flatMap((commit) => this.#known.get(commit) ?? []);
  }

  /** False if it knew of all their commits already. */
  async lookUp(members: Member[]): Promise<boolean> {
    const all = new Set(members.flatMap(({ commits }) => commits));
    const commits = [...all].filter((commit) => !this.#known.has(commit));
    if (commits.length === 0 || this.#origin.executionMode === 'shared-workspace') return false;

    // After a squash, only the records tell that a result has landed.
    const landed = this.#runs
      .history(this.#origin.workflow)
      .filter(({ run }) => run.landed)
      .flatMap(({ status }) => allTasksOf(status))
      .flatMap(({ commit }) => commit ?? []);
    const excluded = [this.#origin.base.commit, ...landed].map((commit) => `^${commit}`);
    const present = await this.#list(['--no-walk'], commits);
    const unlanded = await this.#list([], [...commits, ...excluded]);
    for (const commit of commits) {
      this.#known.set(commit, unlanded.get(commit) ?? null);
      if (!present.has(commit) && !landed.includes(commit)) this.missing.push(commit);
    }
    return true;
  }

  async #list(options: string[], revisions: string[]): Promise<Map<string, Rev>> {
    const { repository } = this.#runs.services;
    const versions = await listRevs(repository, ['--ignore-missing', ...options], revisions);
    return new Map(versions.map((version) => [version.commit, version]));
  }
}
