import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { preferredAgentOf } from '../../agents/locate';
import { Problem } from '../../common/problem';
import type { Origin, RunEvent } from '../../engine/events';
import { suppose } from '../../engine/evolve';
import { forecast } from '../../engine/forecast';
import type { Plan } from '../../engine/plan';
import { replan } from '../../engine/replan';
import { createRun, usesCommits, type Run } from '../../engine/run';
import { listBranches } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { resolveBase } from '../../git/revisions';
import { loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow, type LoadedWorkflow } from '../../project/load';
import type { Preview } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { isUnderWay } from '../../protocol/status';
import { BOARD_WORKFLOW, type Workflow } from '../../workflow/model';
import { planBoardRun } from '../board/board-plan';
import { unknownTask } from '../find-task';
import type { LiveRun } from '../live/live-run';
import type { Runs } from '../live/runs';
import { workflowBranchPrefix } from '../names';
import { planOf } from '../plan-of';
import { editEvents, integrationEdit } from '../steps/isolated/branches';
import { repositoryOf } from './admission';
import { baseMovement, isContainedInBase } from './base-branch';

/** All that `run` has to find out, with nothing changed yet. */
export interface PreparedRun {
  /** The run that goes on; null if a new one starts. */
  live: LiveRun | null;
  origin: Origin;
  workflow: Workflow;
  plan: Plan;
  /** Worked out anew on each call, since a live run does not stand still. */
  propose(): { events: RunEvent[]; preview: Preview };
}

export async function prepareRun(runs: Runs, request: Params<'run'>): Promise<PreparedRun> {
  const { caller, file } = request;
  const repository = repositoryOf(runs, caller);
  const live = request.fresh ? null : await runToContinue(runs, request.workflow);
  const pinned = live && usesCommits(live.run) ? live.run.origin.base.commit : undefined;
  const fromBoard = request.workflow === BOARD_WORKFLOW;
  const loaded = fromBoard
    ? await loadBoardSettings(file)
    : await loadWorkflow(file, repository, { base: pinned });
  const workflow = requireValid(loaded, file);
  if (live) await requireSameFile(live.run, request);
  if (live) requireSameMode(live.run, workflow);

  const origin =
    live?.run.origin ?? (await newOrigin(runs, repository, request.workflow, workflow));
  const preferredAgent = await preferredAgentOf(caller);
  const source = { workflow, texts: loaded.texts, file: relative(caller.checkout, file) };
  const written = planOf({ ...source, preferredAgent }, origin);
  const { plan, warnings } = fromBoard
    ? await planBoardRun(runs, { blank: written, origin, current: live?.run }, request.board)
    : { plan: written, warnings: [] };
  const ids = plan.tasks.map(({ id }) => id);
  const unknown = request.tasks.find((id) => !ids.includes(id));
  if (unknown !== undefined) throw unknownTask(origin.workflow, ids, unknown);

  const edit = live && (await integrationEdit(repository, live.run));
  const baseMoved = live && (await baseMovement(repository, live.run));
  const propose: PreparedRun['propose'] = () => {
    const before = live?.run ?? createRun(origin);
    const targets = request.tasks.length > 0 ? request.tasks : null;
    const underWay = isUnderWay(live?.status);
    const events = [...editEvents(before, edit), ...replan(before, { plan, targets, underWay })];
    const preview = {
      workflow: origin.workflow,
      runNumber: origin.runNumber,
      fresh: !live,
      base: usesCommits(before) ? origin.base.commit : null,
      baseMoved,
      tasks: forecast(before, suppose(before, events)),
      warnings: [...loaded.diagnostics, ...warnings],
    };
    return { events, preview };
  };
  return { live, origin, workflow, plan, propose };
}

async function runToContinue(runs: Runs, workflow: string): Promise<LiveRun | null> {
  const live = runs.find(workflow);
  return !live || live.run.landed || (await isContainedInBase(live)) ? null : live;
}

function requireValid({ workflow, diagnostics }: LoadedWorkflow, file: string): Workflow {
  if (workflow) return workflow;
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const [first] = errors.map(
    ({ line, column, message }) => `${file}:${line}:${column}: ${message}`,
  );
  const more = errors.length > 1 ? `Mend this and ${errors.length - 1} more` : 'Mend it';
  throw new Problem('invalid-workflow', first ?? file, `${more}, and run again.`, 'invalid');
}

/** A namesake would take over the run and set its work aside. A file that has moved is none. */
async function requireSameFile({ origin, settings }: Run, request: Params<'run'>): Promise<void> {
  const earlier = await realpath(resolve(request.caller.checkout, settings.file)).catch(() => null);
  if (!settings.file || earlier === null || earlier === (await realpath(request.file))) return;
  throw new Problem(
    'ambiguous-workflow',
    `Run ${origin.runNumber} of ${origin.workflow} comes from another file of that name: ${earlier}.`,
    'Rename one of them, or start a new run with `--fresh`.',
    'invalid',
  );
}

function requireSameMode({ origin }: Run, { executionMode }: Workflow): void {
  if (origin.executionMode === executionMode) return;
  throw new Problem(
    'mode-changed',
    `Run ${origin.runNumber} began as ${origin.executionMode}, and the file now says ${executionMode}.`,
    'Start a new run with `--fresh`, or change it back.',
  );
}

async function newOrigin(
  runs: Runs,
  repository: Repository,
  name: string,
  { executionMode, baseRef }: Workflow,
): Promise<Origin> {
  const base =
    executionMode === 'shared-workspace'
      ? { commit: '', tree: '', branch: null }
      : await resolveBase(repository, baseRef);
  // Branches can outlive their records, or come from another clone.
  const prefix = workflowBranchPrefix(name);
  const branches = await listBranches(repository, prefix);
  const used = branches.map((branch) => parseInt(branch.name.slice(prefix.length)) || 0);
  const last = [...used, ...runs.runNumbers(name)].reduce((a, b) => Math.max(a, b), 0);
  return { workflow: name, runNumber: last + 1, executionMode, base, startedAt: Date.now() };
}
