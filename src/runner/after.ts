// `run --after`: one run starts from the result of another.
import { Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { plaitCommand } from '../common/shell-quoting';
import { planChanges } from '../engine/events';
import { finalTaskOf, resultOf, specsOf, type Run } from '../engine/model';
import { isShared } from '../plan/from-workflow';
import type { Plan, RunHeader } from '../plan/spec';
import { isFinished, type RunState, type RunStatus } from '../protocol/status';
import { admit } from './commands/admission';
import type { RunController } from './controller';
import { logError } from './log';
import type { Runs } from './runs';

const WITHOUT = 'Leave out `--after`. A run that waits already also needs `--fresh`.';

/** The workflow that the run still waits for. */
export function awaitedBy({ settings: { after }, closed }: Run): string | null {
  return after?.result === null && !closed ? after.workflow : null;
}

/** A run keeps the result that it got, until `--after` is given again. */
export function planAfter(
  runs: Runs,
  plan: Plan,
  {
    header,
    current,
    asked,
  }: { header: RunHeader; current: Run | undefined; asked: string | undefined },
): Plan {
  const earlier = current?.settings.after;
  const workflow = asked ?? earlier?.workflow;
  if (workflow === undefined) return plan;
  if (asked === undefined && earlier?.result) return withAfter(plan, workflow, earlier.result);
  const other = runs.require(workflow);
  if (asked !== undefined) requireFollowable(runs, header, other.run);
  // What has landed is in a new run's base, and may have been changed there since.
  const { commit, tree, branch } = header.base;
  const isInBase =
    !current && other.status.state === 'landed' && other.status.baseBranch === branch;
  return withAfter(plan, workflow, isInBase ? { commit, tree } : resultIn(other));
}

function requireFollowable(runs: Runs, header: RunHeader, other: Run): void {
  const { workflow } = other.header;
  const refusal = (cause: string, remedy: string): Problem =>
    new Problem('invalid-after', cause, remedy, 'invalid');
  for (let name: string | null = workflow; name !== null;) {
    if (name === header.workflow)
      throw refusal(`${header.workflow} would wait for itself.`, WITHOUT);
    const run: Run | undefined = runs.findReadable(name)?.run;
    name = run ? awaitedBy(run) : null;
  }
  if (isShared(header) || isShared(other.header)) {
    throw refusal(
      'A run in a shared workspace has no result to start from, and starts from none.',
      `Use ${plaitCommand('wait', workflow)} before you run the next.`,
    );
  }
  if (!other.settings.integration || other.closed === 'discarded') {
    const cause =
      other.closed === 'discarded'
        ? `The run of ${workflow} has been discarded.`
        : `${workflow} does not join its results.`;
    throw refusal(`${cause} So there is no result to start from.`, WITHOUT);
  }
}

function hasResult(status: RunStatus): boolean {
  return isFinished(status) && status.integration.commit !== null;
}

function resultIn({ run, status }: RunController): Rev | null {
  const result = hasResult(status) ? resultOf(finalTaskOf(run)) : null;
  return result && { commit: result.commit, tree: result.tree };
}

function withAfter({ settings, tasks }: Plan, workflow: string, result: Rev | null): Plan {
  return {
    settings: { ...settings, after: { workflow, result } },
    tasks: tasks.map((spec) =>
      result && spec.dependencies.length === 0
        ? {
            ...spec,
            inherits: [...spec.inherits.filter(({ commit }) => commit !== result.commit), result],
          }
        : spec,
    ),
  };
}

/** A run that waits is under way for as long as the other is, and needs a person if that does. */
export function stateWhileWaiting(other: RunStatus | undefined): RunState {
  if (other?.state === 'running' || other?.state === 'needs-input') return other.state;
  return other && hasResult(other) ? 'running' : 'paused';
}

/** Lets the runs that wait for another hear of its changes. */
export class Followers {
  readonly #runs: Runs;
  readonly #starting = new Set<RunController>();

  constructor(runs: Runs) {
    this.#runs = runs;
  }

  changed(leader: RunController): void {
    const { workflow } = leader.run.header;
    for (const follower of this.#runs.all().filter(({ run }) => awaitedBy(run) === workflow)) {
      if (resultIn(leader) && !follower.run.hold && !this.#starting.has(follower))
        void this.#start(follower, leader);
      follower.reconcile();
    }
  }

  async #start(follower: RunController, leader: RunController): Promise<void> {
    this.#starting.add(follower);
    const { run } = follower;
    try {
      // After a restart of the runner, only the other run has been given an environment.
      follower.launchContext ??= await admit(
        this.#runs,
        follower,
        leader.requireLaunchContext().caller,
      );
      const [workflow, result] = [awaitedBy(run), resultIn(leader)];
      if (workflow !== leader.run.header.workflow || !result) return;
      follower.record(
        planChanges(
          run,
          withAfter({ settings: run.settings, tasks: specsOf(run) }, workflow, result),
        ),
      );
    } catch (error) {
      logError(error);
      follower.record([{ type: 'held', hold: 'stopped' }]);
    } finally {
      this.#starting.delete(follower);
    }
  }
}
