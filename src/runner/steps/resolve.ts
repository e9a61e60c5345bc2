import type { ConflictChange } from '../../engine/events';
import type { OpenConflict } from '../../engine/model';
import type { Outcome, StepInput } from '../../engine/steps';
import type { MergingWorkspace } from '../../executor/executor';
import type { MergeConclusion, Unresolved } from '../../executor/worktree/open-merge';
import { commitTree } from '../../git/commits';
import type { Repository } from '../../git/repository';
import { resolveBase } from '../../git/revisions';
import { runPrefix } from '../../plan/names';
import type { RunHeader } from '../../plan/spec';
import { purposesOf } from '../purposes';
import type { StepContext } from './context';
import { conflictPrompt, continuingPrompt, paragraphs, unresolvedPrompt } from './prompts';
import { outcomeOf, runSession } from './session';
import { placeFor } from './workspace';

const ROUNDS = 3;

const UNRESOLVED: Record<Unresolved['why'], string> = {
  markers: 'it still has conflict markers',
  aborted: 'the merge was aborted, so one side is missing altogether',
  'no-side-chosen': 'its conflict has no markers, and no side has been chosen',
  'both-sides-dropped': "it has neither side's change where they conflict",
};

type ResolveInput = StepInput & { step: 'resolve' };

/** Opens a conflict in a worktree and has an agent resolve it. Failing that, a person gets it. */
export async function resolveConflict(input: ResolveInput, context: StepContext): Promise<Outcome> {
  const { conflict } = input;
  const { key } = conflict;
  const change = (to: ConflictChange): void =>
    context.report({ type: 'conflict-changed', key, ...to });
  const held = conflict.workspace && (await context.resolvers.reopen(conflict.workspace));
  const workspace = held || (await openMerge(input, context));
  if (!held) change({ workspace: workspace.ref, session: null });
  const { resolver: agent, statusNote } = input.task.spec;
  if (!agent) return handOver(conflict, 'It is left to you.');
  if (held) await held.update({ ...input.workspace, isSetUp: true }, context);
  context.show({ stage: 'merge' });

  let session = held ? conflict.session : null;
  const opened = (id: string): void => change({ session: (session = id) });
  const order = { agent, name: `@conflict ${key}`, toolServers: [], statusNote, opened };
  const goOn = continuingPrompt(null, { path: workspace.path, moved: false, lost: false });
  let followUp: string | null = null;
  for (let round = 1; round <= ROUNDS; round++) {
    const prompt = followUp ?? goOn;
    let end =
      session && (await runSession(context, workspace, { ...order, prompt, resume: session }));
    if (!end || end.kind === 'unknown-session') {
      const opening = paragraphs(await describeConflict(input, context), followUp);
      end = await runSession(context, workspace, { ...order, prompt: opening, resume: null });
    }
    context.signal.throwIfAborted();
    const outcome = outcomeOf(end, agent);
    if (outcome.kind === 'failed') return handOver(conflict, outcome.message);
    if (outcome.kind !== 'finished') return outcome;
    if (outcome.blocked) return handOver(conflict, `The agent stopped: ${outcome.blocked.why}`);

    const merge = await concludeMerge(context, conflict, workspace, { dropBoth: false });
    if ('tree' in merge) return { kind: 'resolved', key, tree: merge.tree };
    followUp = unresolvedPrompt(describeUnresolved(merge.unresolved));
  }
  return handOver(conflict, `The agent did not resolve it in ${ROUNDS} rounds.`);
}

/** Takes a conflict's resolution from its worktree, and keeps it from git's garbage collection. */
export async function concludeMerge(
  { repository, header }: { repository: Repository; header: RunHeader },
  conflict: OpenConflict,
  workspace: MergingWorkspace,
  options: { dropBoth: boolean },
): Promise<MergeConclusion> {
  const merge = await workspace.concludeMerge(conflict, options);
  if ('unresolved' in merge) return merge;
  const parents = [conflict.left, conflict.right];
  await commitTree(repository, { ...merge, parents, message: 'Resolution' }, runPrefix(header));
  return merge;
}

export function describeUnresolved(unresolved: Unresolved[]): string[] {
  return unresolved.map(({ path, why }) => `${path}: ${UNRESOLVED[why]}`);
}

async function openMerge(input: ResolveInput, context: StepContext): Promise<MergingWorkspace> {
  const { conflict, task } = input;
  const request = {
    ...input.workspace,
    // A person is not kept waiting for it.
    ...(!task.spec.resolver && { setup: null }),
    ...placeFor(task.spec.id, await resolveBase(context.repository, conflict.left), context),
  };
  const workspace = await context.resolvers.openMerge(request, conflict, context);
  // The conflict may be gone by now, and nothing else would give the worktree back.
  if (context.signal.aborted) await context.resolvers.release(workspace.ref);
  context.signal.throwIfAborted();
  return workspace;
}

async function describeConflict(
  { conflict, authors }: ResolveInput,
  context: StepContext,
): Promise<string> {
  const { left, right, files } = conflict;
  const known = { authors, runsOf: (workflow: string) => context.runsOf(workflow) };
  const ours = await purposesOf(context.repository, { side: left, other: right, files }, known);
  const theirs = await purposesOf(context.repository, { side: right, other: left, files }, known);
  return conflictPrompt(files, ours, theirs);
}

function handOver({ key, files }: OpenConflict, cause: string): Outcome {
  const why = `Conflict in ${files.join(', ')}. ${cause} Resolve it in the worktree, then finish the task.`;
  return { kind: 'handed-over', key, why };
}
