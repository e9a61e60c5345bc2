import type { ConflictChange } from '../../engine/events';
import type { OpenConflict } from '../../engine/model';
import type { Outcome, StepInput } from '../../engine/steps';
import type { WorktreeWorkspace } from '../../executor/worktree/executor';
import { commitTree } from '../../git/commits';
import type { Repository } from '../../git/repository';
import { commitsTouching, resolveBase } from '../../git/revisions';
import { runPrefix, taskPrefix } from '../../plan/names';
import type { RunHeader, TaskSpec } from '../../plan/spec';
import type { StepContext } from './context';
import { conflictPrompt, continuingPrompt, unresolvedPrompt } from './prompts';
import { outcomeOf, runSession } from './session';

const ROUNDS = 3;
const TASKS_PER_SIDE = 8;

type ResolveInput = StepInput & { step: 'resolve' };

/** Opens a conflict in a worktree and has an agent resolve it. Failing that, a person gets it. */
export async function resolveConflict(input: ResolveInput, context: StepContext): Promise<Outcome> {
  const { conflict } = input;
  const { key } = conflict;
  const change = (to: ConflictChange): void =>
    context.report({ type: 'conflict-changed', key, ...to });
  const held = conflict.workspace && (await context.worktrees.reopen(conflict.workspace));
  const workspace = held || (await openMerge(input, context));
  if (!held) change({ workspace: workspace.ref, session: null });
  const { resolver: agent, statusNote } = input.task.spec;
  if (!agent) return handOver(conflict, 'It is left to you.');

  let session = held ? conflict.session : null;
  const opened = (id: string): void => change({ session: (session = id) });
  const order = { agent, name: `@conflict ${key}`, toolServers: [], statusNote, opened };
  let prompt = continuingPrompt(null, { path: workspace.path, moved: false, lost: false });
  for (let round = 1; round <= ROUNDS; round++) {
    let end =
      session && (await runSession(context, workspace, { ...order, prompt, resume: session }));
    if (!end || end.kind === 'unknown-session') {
      const opening = await describeConflict(input, context.repository);
      end = await runSession(context, workspace, { ...order, prompt: opening, resume: null });
    }
    context.signal.throwIfAborted();
    const outcome = outcomeOf(end, agent);
    if (outcome.kind === 'failed') return handOver(conflict, outcome.message);
    if (outcome.kind !== 'finished') return outcome;
    if (outcome.blocked) return handOver(conflict, `The agent stopped: ${outcome.blocked.why}`);

    const merge = await concludeMerge(context, conflict, workspace, { byPerson: false });
    if ('tree' in merge) return { kind: 'resolved', key, tree: merge.tree };
    prompt = unresolvedPrompt(merge.problems);
  }
  return handOver(conflict, `The agent did not resolve it in ${ROUNDS} rounds.`);
}

/** Takes a conflict's resolution from its worktree, and keeps it from git's garbage collection. */
export async function concludeMerge(
  { repository, header }: { repository: Repository; header: RunHeader },
  conflict: OpenConflict,
  { worktree }: WorktreeWorkspace,
  options: { byPerson: boolean },
): Promise<{ tree: string } | { problems: string[] }> {
  const merge = await worktree.concludeMerge(conflict, options);
  if ('unresolved' in merge) {
    return { problems: merge.unresolved.map(({ path, why }) => `${path}: ${why}`) };
  }
  const parents = [conflict.left, conflict.right];
  await commitTree(repository, { ...merge, parents, message: 'Resolution' }, runPrefix(header));
  return merge;
}

async function openMerge(input: ResolveInput, context: StepContext): Promise<WorktreeWorkspace> {
  const { conflict, task } = input;
  const request = {
    ...input.workspace,
    start: await resolveBase(context.repository, conflict.left),
    branch: null,
    checkout: context.checkout(),
    snapshotPrefix: taskPrefix(context.header, task.spec.id),
  };
  const workspace = await context.worktrees.openMerge(request, conflict, context);
  // The conflict may be gone by now, and nothing else would give the worktree back.
  if (context.signal.aborted) await context.worktrees.release(workspace.ref);
  context.signal.throwIfAborted();
  return workspace;
}

async function describeConflict(input: ResolveInput, repository: Repository): Promise<string> {
  const { left, right, files } = input.conflict;
  const authorsOf = async (side: string, other: string): Promise<TaskSpec[]> => {
    const commits = new Set(await commitsTouching(repository, other, side, files));
    const authors = [...input.authors].filter(([commit]) => commits.has(commit));
    return authors.map(([, spec]) => spec).slice(-TASKS_PER_SIDE);
  };
  return conflictPrompt(files, await authorsOf(left, right), await authorsOf(right, left));
}

function handOver({ key, files }: OpenConflict, cause: string): Outcome {
  const why = `Conflict in ${files.join(', ')}. ${cause} Resolve it in the worktree, then finish the task.`;
  return { kind: 'handed-over', key, why };
}
