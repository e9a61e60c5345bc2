import { taskCommand } from '../../common/shell-quoting';
import type { SessionEnd } from '../../agents/agent';
import { latestSessionOf, resumableSessionOf } from '../../engine/attempt';
import { agentOf } from '../../engine/model';
import type { AttemptInput, Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import { replaySnapshot, snapshotTree } from '../../git/snapshots';
import { taskPrefix } from '../../plan/names';
import type { AgentChoice } from '../../workflow/model';
import { logError } from '../log';
import { withBranchEdits } from './branch-edits';
import type { StepContext } from './context';
import { continuingPrompt, openingPrompt } from './prompts';
import { finalFixPrompt } from './review-prompts';
import { outcomeOf, runSession } from './session';
import { openWorkspace, reportSnapshot, type OpenedWorkspace } from './workspace';

/** Runs the task's command, or its agent for one turn. */
export async function work(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { spec, restoring } = input.task;
  if (restoring !== null) return restore(input, restoring, context);
  // What a person commits on the branch of a task with no work is an input to its merge.
  const edited = spec.work.kind !== 'none' && (await withBranchEdits(input, context));
  if (edited) return { kind: 'edits-taken', ...edited };
  const opened = await openWorkspace(input, context);
  try {
    if (spec.work.kind === 'agent') return await takeTurn(input, spec.work.prompt, opened, context);
    if (spec.work.kind === 'none')
      return await takeTurn(input, finalFixPrompt(input.purposes), opened, context);
    context.show({ stage: 'command' });
    const { failure } = await opened.workspace.run(spec.work.command, context, spec.cwd);
    if (failure) return { kind: 'failed', reason: 'exit', message: failure };
    return { kind: 'finished', blocked: null };
  } finally {
    if (context.signal.aborted) await saveCheckpoint(opened.workspace, context).catch(logError);
  }
}

/** Opens the session of a task in review for the person. However it ends, the review goes on. */
export async function interactive(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { workspace } = await openWorkspace(input, context);
  context.show({ stage: 'agent' });
  const resume = resumableSessionOf(input.attempt)?.id ?? null;
  const end = await launch(input, workspace, { prompt: null, resume }, context);
  if (end.kind === 'failed' && end.reason !== 'exit') context.terminal().print(end.message);
  if (end.kind === 'unknown-session') {
    const revise = taskCommand(
      'revise',
      context.header.workflow,
      input.task.spec.id,
      '-m',
      'What should change',
    );
    context.terminal().print(`The agent no longer has this session. ${revise} starts a new one.`);
  }
  // Only `finish` answers for the person. A session that they merely left is as blocked as before.
  const blocked = end.kind === 'finished' ? (end.blocked ?? null) : input.attempt.blocked;
  return { kind: 'finished', blocked };
}

/** The workspace may have been deleted while the task was at work in it. */
async function saveCheckpoint({ ref }: Workspace, context: StepContext): Promise<void> {
  const workspace = await context.executor.reopen(ref);
  reportSnapshot(await workspace?.snapshot(), 'interrupted', context, true);
}

/** In place of the task's work: fills its workspace with the changes of a snapshot or a commit, on today's baseline. */
async function restore(input: AttemptInput, ref: string, context: StepContext): Promise<Outcome> {
  const { task, attempt, baseline } = input;
  const { repository, header } = context;
  const baselineTree = task.snapshots.find((snapshot) => snapshot.ref === ref)?.baselineTree;
  const tree = await replaySnapshot(repository, { ref, baselineTree }, baseline);
  const prefix = taskPrefix(header, task.spec.id);
  const checkpoint = await snapshotTree(repository, prefix, tree, [baseline.commit]);
  context.signal.throwIfAborted();
  reportSnapshot(checkpoint, checkpoint === ref ? undefined : 'replayed', context, true);
  await openWorkspace({ ...input, attempt: { ...attempt, checkpoint } }, context);
  return { kind: 'finished', blocked: null };
}

async function takeTurn(
  input: AttemptInput,
  prompt: string,
  { workspace, isNew, setupFailure }: OpenedWorkspace,
  context: StepContext,
): Promise<Outcome> {
  context.show({ stage: 'agent' });
  const { attempt, baseline } = input;
  const { update, revisions, conflicts } = attempt;
  const followUp = attempt.phase.kind === 'working' ? attempt.phase.followUp : null;
  const session = resumableSessionOf(attempt);
  // What the earlier session remembers of the files is out of date after an update.
  if (session && update?.sent !== false) {
    // A follow-up comes after a result, which holds everything.
    const lost = isNew && (attempt.workspace !== null || followUp === null);
    const folder = { path: workspace.path, moved: session.cwd !== workspace.path, lost };
    const message = { prompt: continuingPrompt(followUp, folder), resume: session.id };
    const end = await launch(input, workspace, message, context);
    if (end.kind !== 'unknown-session') return outcomeOf(end, requireAgent(input));
  }
  const upstream = update && {
    ...update,
    to: baseline.tree,
    changes: await context.results.describe({ from: update.from, to: baseline.tree }),
    conflicts,
    // After `keep`, the follow-up says so.
    setupFailure: followUp?.kind === 'fix' ? null : setupFailure,
  };
  const begun =
    latestSessionOf(attempt) !== null || (attempt.agent !== null && attempt.phase.result !== null);
  const text = openingPrompt(prompt, { begun, revisions, upstream, followUp });
  const end = await launch(input, workspace, { prompt: text, resume: null }, context);
  return outcomeOf(end, requireAgent(input));
}

function launch(
  input: AttemptInput,
  workspace: Workspace,
  message: { prompt: string | null; resume: string | null },
  context: StepContext,
): Promise<SessionEnd> {
  const { update } = input.attempt;
  return runSession(context, workspace, {
    ...message,
    agent: requireAgent(input),
    name: input.task.spec.id,
    revisions: update ? [update.from, ...(update.snapshot ? [update.snapshot] : [])] : [],
    toolServers: context.toolServers(),
    statusNote: input.task.spec.statusNote,
    cwd: input.task.spec.cwd,
  });
}

function requireAgent({ task }: AttemptInput): AgentChoice {
  const choice = agentOf(task);
  if (!choice) throw new Error(`${task.spec.id} has no agent.`);
  return choice;
}
