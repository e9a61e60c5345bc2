import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandTask, useClones, type BoardProject } from '../../support/board-project';
import { note } from '../../support/project';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_231);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 2);

const BLOCKERS = [[], [], [1], [1, 2], [3], []];
const KINDS = [
  'claim',
  'run task',
  'run task',
  'run',
  'fresh',
  'share',
  'share',
  'share',
  'exchange',
  'land',
  'land',
  'revert',
] as const;
const step = fc.record({ clone: fc.nat(1), kind: fc.constantFrom(...KINDS), pick: fc.nat(59) });
const stories = fc.sample(fc.array(fc.noBias(step), { minLength: 30, maxLength: 30 }), {
  seed: SEED,
  numRuns: CASES,
});

/** Each execution has a file of its own, which lists the files that it saw. Git must not take one for another, renamed. */
const run = `${note()}; seen=$(ls); echo "$seen" | sed "s/$/ for $PLAIT_TASK$CLONE/" > "$PLAIT_TASK-$CLONE.txt"`;
const LANDINGS = [[], ['--squash'], ['--linear'], ['--accepted'], ['--accepted', '--squash']];

/** A person and their clone. */
class Teammate {
  readonly completed = new Set<unknown>();
  readonly byHand = new Set<unknown>();

  constructor(
    readonly project: BoardProject,
    readonly name: string,
  ) {
    project.env.CLONE = name;
  }

  /** A refusal is part of life. Returns its code. */
  async try(...args: string[]) {
    const { code, stdout, stderr } = await this.project.plait(...args, '--json');
    const refusal: string | undefined = JSON.parse(stdout).error?.code;
    const usual = [
      'nothing-ready',
      'missing-result',
      'claimed',
      'unknown-task',
      'no-run',
      'landed',
      'not-done',
      'nothing-to-land',
    ];
    if (code !== 0) expect(refusal, stdout + stderr).toBeOneOf(usual);
    return refusal;
  }

  async act(kind: (typeof KINDS)[number], pick: number) {
    const task = String((pick % BLOCKERS.length) + 1);
    if (kind === 'claim') await this.#claimOrComplete();
    if (kind === 'run task') await this.try('board', 'run', '--task', task);
    if (kind === 'run') await this.try('board', 'run', '--max-tasks', '1');
    if (kind === 'fresh') await this.try('board', 'run', '--fresh', '--max-tasks', '1');
    if (kind === 'share') await this.share();
    if (kind === 'exchange') await this.exchange();
    if (kind === 'land') await this.try('land', 'board', ...LANDINGS[pick % LANDINGS.length]!);
    if (kind === 'revert') this.#revert(pick);
  }

  /** Where both have changed a task, the person keeps the one that has come further. */
  async share() {
    const { project } = this;
    try {
      project.share();
    } catch (error) {
      const files = project.git('diff', '--name-only', '--diff-filter=U').split('\n');
      if (!files.every((file) => file.startsWith('.tasks/'))) throw error;
      const rank = (text: string) =>
        ['in_progress', 'completed', '"commit"', '"landed"'].findLastIndex((it) =>
          text.includes(it),
        );
      for (const file of files) {
        const [ours = '', theirs = ''] = [2, 3].map((side) =>
          project.git('show', `:${side}:${file}`),
        );
        project.write({ [file]: `${rank(theirs) >= rank(ours) ? theirs : ours}\n` });
      }
      project.commit({}, 'Merge the board');
      project.git('push', '--quiet');
    }
    // A run that sees the pull has had its say once this returns.
    await this.try('board', 'run', '--dry-run');
  }

  async exchange() {
    await this.project.board('push');
    await this.project.board('fetch');
  }

  async releaseClaims() {
    for (const { id } of await this.project.tasks('--status', 'in_progress')) {
      await this.project.board('release', String(id));
    }
  }

  async check() {
    const { project } = this;
    const tasks = await project.tasks();
    const completed = tasks.filter(({ status }) => status === 'completed');
    expect(completed.map(({ id }) => id)).toEqual(expect.arrayContaining([...this.completed]));
    for (const { id } of completed) this.completed.add(id);

    const [present, reverted] = [project.textsAt('HEAD'), this.reverted()];
    expect(present.filter((file) => reverted.includes(file))).toEqual([]);
    for (const { id } of completed.filter(({ landed }) => landed)) {
      expect([...present, ...reverted]).toContainEqual(expect.stringMatching(`^${id}-`));
    }
    expect(project.notes()).toEqual([...new Set(project.notes())]);
    return tasks;
  }

  /** The files that commits of this clone's branch have reverted. */
  reverted() {
    const subjects = this.project.git('log', '--format=%s', '--grep=^Revert ').split('\n');
    return subjects.filter(Boolean).map((subject) => subject.slice('Revert '.length));
  }

  async #claimOrComplete() {
    const own = (await this.project.tasks('--status', 'in_progress')).find(
      ({ owner }) => owner === this.name,
    );
    if (own) this.byHand.add(own.id);
    if (own) await this.project.board('complete', String(own.id), '--owner', this.name);
    else await this.try('board', 'claim', '--owner', this.name);
  }

  /** Only what the other clone has too: git itself brings back a file that two clones have landed. */
  #revert(pick: number) {
    const { project } = this;
    const shared = project
      .textsAt('origin/main')
      .filter((file) => project.textsAt('HEAD').includes(file));
    const file = shared[pick % shared.length];
    if (!file) return;
    project.git('rm', '--quiet', file);
    project.git('commit', '--quiet', '--message', `Revert ${file}`);
  }
}

test.each(stories.map((steps) => ({ steps })))(
  'two clones lose no completion, and land every result (story %#)',
  async ({ steps }) => {
    const files = BLOCKERS.map((blockers, index) => commandTask(index + 1, blockers, { run }));
    const team = useClones(...files).map(
      (project, index) => new Teammate(project, 'ab'.charAt(index)),
    );
    const story: string[] = [];
    try {
      for (const { clone, kind, pick } of steps) {
        story.push(`${team[clone]!.name}: ${kind} ${pick}`);
        await team[clone]!.act(kind, pick);
        await team[clone]!.check();
      }

      // What has not landed is on its way: one of them can finish alone.
      const [first, last] = team as [Teammate, Teammate];
      story.push('the end');
      for (const each of [first, last, first]) await each.share();
      for (const each of [first, last]) await each.exchange();
      await last.releaseClaims();
      await last.try('board', 'run');
      await last.try('land', 'board');
      for (const each of [last, first]) await each.share();

      const tasks = await first.check();
      expect(
        tasks.filter(({ status, commit, landed }) => status !== 'completed' || (commit && !landed)),
      ).toEqual([]);
      await last.check();
      const reverted = first.reverted();
      for (const [file, seen] of Object.entries(first.project.filesAt('HEAD')).filter(([it]) =>
        it.endsWith('.txt'),
      )) {
        // A blocker that someone completed by hand, in either clone, has no file.
        const needed = BLOCKERS[parseInt(file) - 1]!.filter(
          (id) => !team.some((it) => it.byHand.has(id)),
        );
        for (const id of needed)
          expect([...seen.split('\n'), ...reverted]).toContainEqual(
            expect.stringMatching(`^${id}-`),
          );
      }
    } catch (error) {
      console.error(`Seed ${SEED}:\n${story.join('\n')}`);
      throw error;
    }
  },
);
