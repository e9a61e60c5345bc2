import type { SessionEnd } from '../../agents/agent';
import { attemptChanged } from '../../engine/events';
import type { Outcome } from '../../engine/outcomes';
import type { FollowUp } from '../../engine/records';
import { usesCommits } from '../../engine/run';
import type { AgentChoice } from '../../workflow/model';
import { logError } from '../log';
import { describeFailure, runCommand } from './command';
import { attemptOf } from './facts';
import { heldWorktree } from './isolated/worktrees';
import type { Job } from './job';
import { continuingPrompt, openingPrompt } from './prompts';
import { outcomeOf, runSession } from './session';
import { workspaceOf } from './workspace';

/** Runs the task's command, or its agent for one turn. */
export async function work(job: Job): Promise<Outcome> {
  const workspace = workspaceOf(job);
  const { work } = job.task().plan;
  try {
    const lost = await hasLostWork(job);
    const { path } = await workspace.open(job);
    if (work.kind === 'command') return await runTaskCommand(job, work.command, path);
    if (work.kind === 'merge') throw new Error('The integration has no work of its own.');
    const moved = job.task().sessionCwd !== path;
    return await takeTurn(job, work.prompt, { path, moved, lost });
  } finally {
    if (job.signal.aborted) await workspace.preserve(job).catch(logError);
  }
}

/** Opens the session of a task in review for the person. However it ends, the review goes on. */
export async function converse(job: Job): Promise<Outcome> {
  const { path } = await workspaceOf(job).open(job);
  job.show({ stage: 'agent' });
  const end = await launch(job, path, null, job.task().session);
  if (end.kind === 'failed' && end.reason !== 'exit') job.terminal().print(end.message);
  if (end.kind === 'unknown-session') {
    job.terminal().print('The agent no longer has this session. `plait revise` starts a new one.');
  }
  return { kind: 'finished' };
}

/** Whether the worktree in which the session left off is gone. Its successor may have its path. */
async function hasLostWork(job: Job): Promise<boolean> {
  const { session, worktree } = job.task();
  if (session === null || !usesCommits(job.run)) return false;
  // A follow-up comes after a result, which holds everything.
  return worktree === null ? followUpOf(job) === null : (await heldWorktree(job)) === null;
}

function followUpOf(job: Job): FollowUp | null {
  const { progress } = attemptOf(job);
  return progress.at === 'unfinished' ? progress.followUp : null;
}

async function runTaskCommand(job: Job, command: string, cwd: string): Promise<Outcome> {
  job.show({ stage: 'command' });
  const { failure, output } = await runCommand(job, command, cwd);
  if (failure === null) return { kind: 'finished' };
  return { kind: 'failed', reason: 'exit', message: describeFailure(command, failure, output) };
}

async function takeTurn(
  job: Job,
  prompt: string,
  desk: { path: string; moved: boolean; lost: boolean },
): Promise<Outcome> {
  job.show({ stage: 'agent' });
  const { session } = job.task();
  const followUp = followUpOf(job);
  let end =
    session === null
      ? null
      : await launch(job, desk.path, continuingPrompt(followUp, desk), session);
  if (!end || end.kind === 'unknown-session') {
    const begun = session !== null || attemptOf(job).progress.result !== null;
    end = await launch(job, desk.path, openingPrompt(prompt, followUp, begun), null);
  }
  return outcomeOf(end, choiceOf(job).agent);
}

function launch(
  job: Job,
  cwd: string,
  prompt: string | null,
  resume: string | null,
): Promise<SessionEnd> {
  const opened = (session: string): void => {
    job.record({ type: 'session-opened', task: job.id, session, cwd });
    if (job.signal.aborted) return;
    // The session has heard its follow-up, so going on later must not repeat it.
    const attempt = attemptOf(job);
    const { progress } = attempt;
    if (progress.at !== 'unfinished' || !progress.followUp) return;
    job.record(attemptChanged(job.id, attempt, { progress: { ...progress, followUp: null } }));
  };
  return runSession(job, { choice: choiceOf(job), name: job.id, cwd, prompt, resume, opened });
}

/** A session stays with its agent, but follows the file's mode and model for that agent. */
function choiceOf(job: Job): AgentChoice {
  const { work } = job.task().plan;
  const { choice } = attemptOf(job);
  if (!choice) throw new Error('A command has no session.');
  return work.kind === 'agent' && work.choice.agent === choice.agent ? work.choice : choice;
}
