import { explain, Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { listed } from '../../common/words';
import { resultsWithUpstream, standingLandings } from '../../engine/landings';
import { specsOf, type LandedTasks, type Run } from '../../engine/model';
import { holdsChangesOf } from '../../git/held-changes';
import type { Destination } from '../../git/land';
import { tryMerge } from '../../git/merge-trial';
import { downstreamOf, upstreamOf } from '../../workflow/graph';
import { basesOfTasks, baseTip } from '../base-branch';
import type { RunController } from '../controller';
import { landingsIn, resetLandings } from '../landed-ancestors';
import { mergeMemoryOf } from '../merge-memory';
import type { Runs } from '../runs';
import { refuseClosed, refuseIfCancelled, requireRun } from './admission';
import { syncCommand } from './integration';
import { chooseTasks, requireAccepted } from './landing-choice';
import { checkAndLand, type Landable, type LandRequest } from './landing-merge';

type Results = LandedTasks['results'];

/** What keeps one ticket from landing, and need not keep the others. */
const OWN_TROUBLES = ['land-conflict', 'check-failed', 'base-missing', 'landed'];

/** Lands tasks with their upstream: together, or one by one if the run joins nothing. The run stays open. */
export async function landTasks(
  runs: Runs,
  asked: LandRequest,
  signal: AbortSignal,
): Promise<void> {
  const { run } = requireRun(runs, asked);
  // It must still be this run that lands, however long the checks take.
  const request = { ...asked, runNumber: run.header.runNumber };
  const chosen = await runs.commands.inTurn(request.workflow, signal, async () => {
    const controller = requireRun(runs, request);
    const ids = await chooseTasks(runs, controller, request);
    refuseIfCancelled(signal, 'land');
    if (request.mark) await mark(controller, ids);
    return ids;
  });
  if (request.mark) return;

  const landed: string[] = [];
  const troubles: { ids: string[]; problem: Problem }[] = [];
  for (const ids of run.settings.integration ? [chosen] : chosen.map((id) => [id])) {
    try {
      await checkAndLand(runs, request, signal, (controller, destination) =>
        tasksToLand(runs, controller, { request, ids, destination, signal }),
      );
      landed.push(...ids);
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      troubles.push({ ids, problem });
      if (!OWN_TROUBLES.includes(problem.code)) break;
    }
  }
  const failed = troubles.filter(({ problem }) => problem.code !== 'landed');
  const problem = (failed[0] ?? (landed.length === 0 ? troubles[0] : null))?.problem;
  if (!problem) return;
  if (troubles.length + landed.length === 1) throw problem;
  const causes = [
    ...(landed.length > 0 ? [`Landed: ${listed(landed)}.`] : []),
    ...failed.slice(0, -1).map((it) => `${listed(it.ids)}: ${explain(it.problem)}`),
    ...failed.slice(-1).map((it) => `${listed(it.ids)}: ${it.problem.message}`),
  ];
  const { code, message, remedy } = failed.at(-1)?.problem ?? problem;
  throw new Problem(code, causes.join('\n') || message, remedy);
}

/** Those of `results` that are not the last to have landed, of these landings. */
function notAmong(landings: readonly LandedTasks[], results: Results): Results {
  const trees = new Map(landings.flatMap((it) => it.results.map(({ task, tree }) => [task, tree])));
  return results.filter(({ task, tree }) => trees.get(task) !== tree);
}

async function mark(controller: RunController, ids: string[]): Promise<void> {
  const [{ run }, { repository }] = [controller, controller.services];
  const tip = await baseTip(repository, run);
  const reset = tip ? await resetLandings(repository, run, tip) : [];
  const upstream = upstreamOf(specsOf(run), ids);
  for (const id of ids.filter((each) => !upstream.has(each))) {
    const results = resultsWithUpstream(run, [id]);
    const recorded = standingLandings(run, reset).filter((it) => it.landing !== null);
    const tasks = notAmong(recorded, results).map(({ task }) => task);
    const source = results.at(-1)?.commit;
    if (tasks.length === 0 || !source) continue;
    const heldBy = tip && (await holdsChangesOf(repository, tip, source)) ? tip : null;
    const landed = { landing: { kind: 'mark', tasks }, source, results, heldBy } as const;
    controller.commit([{ type: 'tasks-landed', landed }]);
  }
  controller.reconcile();
}

interface TasksToLand {
  request: LandRequest;
  ids: string[];
  destination: Destination;
  signal: AbortSignal;
}

async function tasksToLand(
  runs: Runs,
  controller: RunController,
  chosen: TasksToLand,
): Promise<Landable> {
  const { request, ids, destination } = chosen;
  const [{ run }, { repository }, { workflow }] = [controller, runs.services, request];
  await refuseClosed(runs, controller);
  for (const id of ids) requireAccepted(controller, id, request);
  controller.noticeLandings();
  const held = await landingsIn(repository, run, destination.head.commit);
  const own = resultsWithUpstream(run, ids);
  const named = notAmong(held, own).map(({ task }) => task);
  await controller.source?.requireCurrent(named);
  const { source, results } = await joinForLanding(controller, own, held, chosen);
  const tasks = results.map(({ task }) => task);
  return {
    source,
    tasks,
    named: named.length > 0 ? named : ids,
    bases: await basesOfTasks(repository, run, tasks),
    syncRemedy: outdatedRemedy(run, ids, tasks, held) + syncRemedy(run, ids, destination.branch),
    refuse() {
      if (named.length > 0) return Promise.resolve();
      const cause = `${listed(ids)} ${ids.length === 1 ? 'has' : 'have'} landed on ${destination.branch} already.`;
      throw new Problem('landed', cause, `${plaitCommand('status', workflow)} shows what has not.`);
    },
    async record(made) {
      const landing = { ...made, tasks: named.length > 0 ? named : ids };
      const landed = { landing, source: source.commit, results, heldBy: made.commit };
      controller.commit([{ type: 'tasks-landed', landed }]);
      controller.reconcile();
      await runs.statusesOf([controller]);
    },
  };
}

/** If the tasks conflict with ones that have landed, the run may have a resolution for that. */
async function joinForLanding(
  controller: RunController,
  own: Results,
  held: LandedTasks[],
  { destination, signal }: TasksToLand,
): Promise<{ source: Rev; results: Results }> {
  const [{ run }, { repository }] = [controller, controller.services];
  // In the order of the run's own merges, so that their resolutions apply.
  const join = (results: Results): ReturnType<RunController['results']['merge']> => {
    const commits = results.toSorted((a, b) => (a.task < b.task ? -1 : 1)).map((it) => it.commit);
    return controller.results.merge(commits, [], signal);
  };
  const joined = await join(own);
  if ('conflict' in joined) throw conflictAmong(run, own, joined.conflict.files);
  const alone = { source: joined.merged, results: own };
  if (held.length === 0 || !run.settings.integration) return alone;
  const memory = mergeMemoryOf(repository, run);
  if ((await tryMerge(repository, destination.head, joined.merged, memory)).merge.clean)
    return alone;

  const others = resultsWithUpstream(
    run,
    held.flatMap((it) => it.results.map(({ task }) => task)),
  );
  const changed = new Set(notAmong(held, others));
  const present = others.filter((it) => !changed.has(it));
  const results = resultsWithUpstream(
    run,
    [...own, ...present].map(({ task }) => task),
  );
  // No task may come along that was not asked for.
  if (notAmong(held, results).length > notAmong(held, own).length) return alone;
  const withLanded = await join(results);
  return 'conflict' in withLanded ? alone : { source: withLanded.merged, results };
}

function conflictAmong({ header: { workflow } }: Run, results: Results, files: string[]): Problem {
  const tasks = results.map(({ task }) => task);
  return new Problem(
    'land-conflict',
    `The results of ${listed(tasks)} conflict in ${listed(files)}, and the run has not resolved that yet.`,
    `${plaitCommand('run', workflow)} resolves it when it joins them. Or land fewer, as in ${plaitCommand('land', workflow, '--task', tasks[0] ?? '')}.`,
  );
}

/** A new result may conflict with what the tasks after it landed on top of the old one. */
function outdatedRemedy(run: Run, ids: string[], tasks: string[], held: LandedTasks[]): string {
  const landed = new Set(held.flatMap(({ results }) => results.map(({ task }) => task)));
  const later = [...downstreamOf(specsOf(run), tasks)].filter(
    (id) => landed.has(id) && !tasks.includes(id),
  );
  const outdated = notAmong(held, resultsWithUpstream(run, later)).filter(({ task }) =>
    later.includes(task),
  );
  if (outdated.length === 0 || !run.settings.integration) return '';
  const flags = [...ids, ...outdated.map(({ task }) => task)].flatMap((id) => ['--task', id]);
  const command = plaitCommand('land', run.header.workflow, ...flags);
  return `Land the new results of the later tasks too, with ${command}. Otherwise `;
}

function syncRemedy(run: Run, ids: string[], branch: string): string {
  const [{ workflow }, whole] = [run.header, syncCommand(run, branch)];
  if (run.settings.integration) {
    return `${whole} brings the whole run up to date with ${branch}. Land it with ${plaitCommand('land', workflow)} when it is done.`;
  }
  const syncs = [
    ...(branch === run.baseBranch ? [] : [whole]),
    ...ids.map((id) => taskCommand('sync', workflow, id)),
  ];
  return `Bring it up to date with ${syncs.join(' and then ')}. Then land again.`;
}
