import { randomBytes } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { preferredAgentOf } from '../../agents/locate';
import { boardOf } from '../../board/store';
import { explain, Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { plaitCommand } from '../../common/shell-quoting';
import { restoredTo } from '../../engine/candidates';
import { decide, replan } from '../../engine/decide';
import { dryRun } from '../../engine/dry-run';
import type { RunEvent } from '../../engine/events';
import { withListedItems } from '../../engine/items';
import type { Run } from '../../engine/model';
import { createRun, simulate } from '../../engine/reduce';
import { mergeSkipsPreCommit } from '../../git/land';
import { listBranches } from '../../git/refs';
import { findRepository, type Repository } from '../../git/repository';
import { resolveBase } from '../../git/revisions';
import { isShared, planOf } from '../../plan/from-workflow';
import { resolveInputs } from '../../plan/inputs';
import { workflowBranchPrefix } from '../../plan/names';
import type { Plan, RunHeader } from '../../plan/spec';
import { neededFor } from '../../plan/templates';
import { loadBoardSettings } from '../../project/board-settings';
import { pathInside } from '../../project/files';
import { loadWorkflow, type LoadedWorkflow } from '../../project/load';
import type { Preview } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { isUnderWay } from '../../protocol/status';
import {
  BOARD_WORKFLOW,
  INTEGRATION,
  FILE_START,
  withoutHints,
  type Diagnostic,
  type Workflow,
} from '../../workflow/model';
import { planAfter } from '../after';
import { baseMovement, baseTip } from '../base-branch';
import { earlierLandings } from '../board/results';
import { planBoardRun, type BoardStart } from '../board/start';
import {
  newBranchName,
  obstacleTo,
  withoutPublishedNames,
  type NamedBranch,
} from '../branch-names';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { hasLanded, repositoryOf, requireRun, unknownTask } from './admission';
import { editEvents, integrationEdit } from './integration';
import { budgetWarnings, withBudget } from './run-budget';
import { worktreeWarnings } from './worktree-warnings';

/** With `restore`, that commit takes the place of the task's work before it can start. */
export type RunRequest = Params<'run'> & { restore?: { task: string; commit: string } };

/** All that `run` has to find out, with nothing changed yet. */
export interface PreparedRun {
  /** The run that goes on; null if a new one starts. */
  current: RunController | null;
  header: RunHeader;
  workflow: Workflow;
  plan: Plan;
  /** The `branchName`s that the tasks asked for need, and do not have yet. */
  branchNames: NamedBranch[];
  /** Worked out anew on each call, since a live run does not stand still. */
  propose(): { events: RunEvent[]; preview: Preview };
}

const preCommitSkipped = (workflow: string): Diagnostic => ({
  severity: 'warning',
  code: 'pre-commit-skipped',
  message:
    "Your pre-commit hook will not see this run's work: Plait's commits run no hooks, and git does not run that one for a merge. " +
    `Land with ${plaitCommand('land', workflow, '--squash')}, which does, or call it from a pre-merge-commit hook.`,
  ...FILE_START,
});

export async function prepareRun(runs: Runs, request: RunRequest): Promise<PreparedRun> {
  const { caller, file } = request;
  const repository = repositoryOf(runs, caller);
  if (request.runNumber !== undefined) requireRun(runs, request);
  const current = request.fresh ? null : await runToContinue(runs, request.workflow);
  const next = current && (await nextBase(repository, current));
  const pinned = next?.commit ?? current?.status.base ?? undefined;
  const fromBoard = request.workflow === BOARD_WORKFLOW;
  if (fromBoard && request.after !== undefined) {
    throw new Problem(
      'usage',
      'The board follows no other run.',
      'Land that run first.',
      'invalid',
    );
  }
  const loaded = fromBoard
    ? await loadBoardSettings(file)
    : await loadWorkflow(file, repository, { base: pinned });
  const workflow = requireValid(loaded, file);
  if (current) await requireSameFile(current.run, request);
  if (current) requireSameMode(current.run, workflow);

  const header =
    current?.run.header ?? (await newHeader(runs, repository, request.workflow, workflow));
  const preferredAgent = await preferredAgentOf(caller);
  const { texts, promptFiles } = loaded;
  const inputs = resolveInputs(workflow.inputs, request.inputs ?? {}, current?.run.settings.inputs);
  const source = { workflow, texts, promptFiles, inputs, file: relative(caller.checkout, file) };
  const checkout = isShared(header) ? sharedCheckoutOf(repository, current?.run) : null;
  const written = withBudget(
    planOf({ ...source, checkout, preferredAgent }, header),
    request.budget,
    current?.run.settings,
  );
  // A live run may list its items, or the one that it follows may end, at any time.
  const ofFile = (): Plan => {
    const run = current?.run ?? createRun(header);
    const plan = planAfter(runs, withListedItems(written, run), {
      header,
      current: current?.run,
      asked: request.after,
    });
    return withoutPublishedNames(plan, run);
  };
  const planned: BoardStart = fromBoard
    ? await planBoardRun(
        runs,
        { blank: written, header, current: current?.run },
        { ...request, board: await boardOptionsOf(repository, request) },
      )
    : {
        plan: ofFile(),
        base: null,
        events: [],
        carried: [],
        warnings: [],
      };
  const [{ plan, carried }, advanced] = [planned, next ?? planned.base];
  const warnings = [...planned.warnings, ...budgetWarnings(plan)].map(asWarning);
  const ids = plan.tasks.map(({ id }) => id);
  const unknown = request.tasks.find((id) => !ids.includes(id));
  if (unknown !== undefined) throw unknownTask(header.workflow, ids, unknown);

  if (request.restore && (isShared(header) || request.restore.task === INTEGRATION)) {
    const cause = 'A commit can be restored only to a task that has a worktree of its own.';
    throw new Problem('not-applicable', cause, 'Merge it with git instead.');
  }

  const branchNames = newBranchNames(plan, header, current?.run, request.tasks);
  if (!plan.settings.integration) warnings.push(...(await takenNames(repository, branchNames)));

  const isNewAndLands = !current && !isShared(header);
  if (isNewAndLands && (await mergeSkipsPreCommit(repository, caller.env)))
    warnings.push(preCommitSkipped(header.workflow));
  if (!isShared(header)) warnings.push(...worktreeWarnings(runs.services.worktrees.pool, caller));
  const edit = current && (await integrationEdit(current));
  const baseMoved = current && !advanced ? await baseMovement(repository, current.run) : null;
  const propose: PreparedRun['propose'] = () => {
    const before = current?.run ?? createRun(header);
    const targets = request.tasks.length > 0 ? request.tasks : null;
    const keepSelection =
      current !== null && (request.keepSelection ?? (isUnderWay(current.status) && !before.hold));
    const order = {
      plan: fromBoard ? plan : ofFile(),
      targets,
      keepSelection,
      onUpstreamChange: request.onUpstreamChange,
    };
    const events = [...editEvents(before, edit), ...replan(before, order), ...planned.events];
    if (fromBoard && !current) events.push(...earlierLandings(runs, header.workflow));
    if (advanced) events.unshift({ type: 'base-advanced', base: advanced });
    if (request.restore) {
      const { task, commit: snapshot } = request.restore;
      const replanned = simulate(before, events);
      const { id } = restoredTo(replanned, task).spec;
      events.push(...decide(replanned, id, { kind: 'restore', snapshot }));
    }
    const preview = {
      workflow: header.workflow,
      runNumber: header.runNumber,
      fresh: !current,
      base: (advanced ?? before.base).commit || null,
      baseMoved,
      carried,
      tasks: dryRun(before, simulate(before, events)),
      warnings: [...withoutHints(loaded.diagnostics), ...warnings],
    };
    return { events, preview };
  };
  return { current, header, workflow, plan, branchNames, propose };
}

function newBranchNames(
  { tasks }: Plan,
  header: RunHeader,
  run: Run | undefined,
  targets: string[],
): NamedBranch[] {
  const asked = targets.length > 0 ? neededFor(tasks, targets) : null;
  return tasks.flatMap((spec) => {
    const task = run?.tasks.get(spec.id);
    const isNeeded = (asked?.has(spec.id) ?? true) && !task?.skipped;
    return (isNeeded && newBranchName(header, spec, task?.branchTip)) || [];
  });
}

async function takenNames(repository: Repository, names: NamedBranch[]): Promise<Diagnostic[]> {
  const warnings: Diagnostic[] = [];
  for (const named of names) {
    const obstacle = await obstacleTo(repository, named);
    if (obstacle) warnings.push(asWarning(obstacle));
  }
  return warnings;
}

function asWarning(problem: Problem | Pick<Diagnostic, 'code' | 'message'>): Diagnostic {
  const message = problem instanceof Problem ? explain(problem) : problem.message;
  return { severity: 'warning', code: problem.code, message, ...FILE_START };
}

async function runToContinue(runs: Runs, workflow: string): Promise<RunController | null> {
  const current = runs.find(workflow);
  if (!current || current.run.closed) return null;
  // A file of tickets outlives those that have landed, and a new run would pay for them again.
  const { integration, board } = current.run.settings;
  return (await hasLanded(runs, current)) && (integration || board) ? null : current;
}

/** Once every ticket has landed, new ones start from the branch's tip, as in a new run. */
async function nextBase(
  repository: Repository,
  { run, status }: RunController,
): Promise<Rev | null> {
  const tip = status.state === 'landed' ? await baseTip(repository, run) : null;
  if (tip === null || tip === run.base.commit) return null;
  const { commit, tree } = await resolveBase(repository, tip);
  return { commit, tree };
}

/** A run stays where it began. The path is relative if it would move together with the main checkout. */
function sharedCheckoutOf(
  { checkout, mainCheckout, isBare }: Repository,
  run: Run | undefined,
): string {
  const known = run?.settings.checkout;
  // What stands for a bare repository's main checkout can change, so nothing is relative to it.
  if (isBare) return known || checkout;
  return known ?? pathInside(mainCheckout, checkout) ?? checkout;
}

/** A worktree of a bare repository that has a board of its own runs that one. */
async function boardOptionsOf(
  { checkout, isBare }: Repository,
  { board }: Params<'run'>,
): Promise<Params<'run'>['board']> {
  if (board?.folder || !isBare) return board;
  const own = await findRepository(checkout);
  return own.boardCheckout === undefined ? board : { ...board, folder: boardOf(own).folder };
}

function requireValid({ workflow, diagnostics }: LoadedWorkflow, file: string): Workflow {
  if (workflow) return workflow;
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const [first] = errors.map(
    ({ line, column, message }) => `${file}:${line}:${column}: ${message}`,
  );
  const more = errors.length > 1 ? `Fix this and ${errors.length - 1} more` : 'Fix it';
  throw new Problem('invalid-workflow', first ?? file, `${more}, and run again.`, 'invalid');
}

/** Another file of the same name would take over the run and set its work aside. A file that has moved is fine. */
async function requireSameFile({ header, settings }: Run, request: Params<'run'>): Promise<void> {
  const earlier = await realpath(resolve(request.caller.checkout, settings.file)).catch(() => null);
  if (!settings.file || earlier === null || earlier === (await realpath(request.file))) return;
  throw new Problem(
    'ambiguous-workflow',
    `Run ${header.runNumber} of ${header.workflow} comes from another file of that name: ${earlier}.`,
    `Rename one of them, or start a new run with ${plaitCommand('run', request.file, '--fresh')}.`,
    'invalid',
  );
}

function requireSameMode({ header }: Run, { executionMode }: Workflow): void {
  if (header.executionMode === executionMode) return;
  throw new Problem(
    'mode-changed',
    `Run ${header.runNumber} began as ${header.executionMode}, and the file now says ${executionMode}.`,
    `Start a new run with ${plaitCommand('run', header.workflow, '--fresh')}, or change it back.`,
  );
}

async function newHeader(
  runs: Runs,
  repository: Repository,
  name: string,
  { executionMode, baseRef }: Workflow,
): Promise<RunHeader> {
  const base = isShared({ executionMode })
    ? { commit: '', tree: '', branch: null }
    : await resolveBase(repository, baseRef);
  // Branches can outlive their records, or come from another clone.
  const prefix = workflowBranchPrefix(name);
  const branches = await listBranches(repository, prefix);
  const used = branches.map((branch) => parseInt(branch.name.slice(prefix.length)) || 0);
  const last = [...used, ...runs.foldersOf(name).map(({ runNumber }) => runNumber)].reduce(
    (a, b) => Math.max(a, b),
    0,
  );
  const id = randomBytes(6).toString('hex');
  return { workflow: name, runNumber: last + 1, id, executionMode, base, startedAt: Date.now() };
}
