import type { Outcome } from '../../engine/outcomes';
import type { TaskPlan } from '../../engine/plan';
import type { OpenConflict } from '../../engine/records';
import type { Worktree } from '../../executor/worktree/worktree';
import { commitsTouching, resolveBase } from '../../git/revisions';
import type { AgentChoice } from '../../workflow/model';
import { taskPrefix } from '../names';
import { conflictAwaitedBy } from './facts';
import { concludeMerge } from './isolated/join';
import type { Job } from './job';
import { conflictPrompt, continuingPrompt, unresolvedPrompt } from './prompts';
import { outcomeOf, runSession } from './session';

const ROUNDS = 3;
const TASKS_PER_SIDE = 8;

/** Opens a conflict in a worktree and has an agent resolve it. Failing that, a person gets it. */
export async function resolveConflict(job: Job): Promise<Outcome> {
  const { key } = conflictAwaitedBy(job);
  const worktree = await openMerge(job, key);
  const choice = job.task().plan.resolver;
  if (!choice) return handOver(job, 'It is left to you.');

  let prompt = continuingPrompt(null, { path: worktree.path, moved: false, lost: false });
  for (let round = 1; round <= ROUNDS; round++) {
    const outcome = await takeRound(job, { key, choice, cwd: worktree.path, prompt });
    job.signal.throwIfAborted();
    if (outcome.kind === 'failed') return handOver(job, outcome.message);
    if (outcome.kind !== 'finished') return outcome;

    const merge = await concludeMerge(job, conflictAwaitedBy(job), worktree, { byPerson: false });
    if ('tree' in merge) return { kind: 'resolved', tree: merge.tree };
    prompt = unresolvedPrompt(merge.problems);
  }
  return handOver(job, `The agent did not resolve it in ${ROUNDS} rounds.`);
}

async function openMerge(job: Job, key: string): Promise<Worktree> {
  const { pool } = job.services;
  const conflict = conflictAwaitedBy(job);
  const held = conflict.worktree === null ? null : await pool.held(conflict.worktree);
  if (held) return held;

  const worktree = await pool.lease({
    start: await resolveBase(job.services.repository, conflict.left),
    branch: null,
    checkout: job.caller().checkout,
    copy: job.run.settings.copy,
    keep: job.run.settings.keep,
    snapshotPrefix: taskPrefix(job.run.origin, job.id),
  });
  try {
    await worktree.openMerge(conflict);
    job.signal.throwIfAborted();
    change(job, key, { worktree: worktree.path, session: null });
  } catch (error) {
    await pool.release(worktree.path);
    throw error;
  }
  return worktree;
}

async function takeRound(
  job: Job,
  round: { key: string; choice: AgentChoice; cwd: string; prompt: string },
): Promise<Outcome> {
  const { key, choice, cwd, prompt } = round;
  const opened = (session: string): void => change(job, key, { session });
  const launch = { choice, cwd, opened, name: `@conflict ${key}` };
  const resume = conflictAwaitedBy(job).session;
  let end = resume === null ? null : await runSession(job, { ...launch, prompt, resume });
  if (!end || end.kind === 'unknown-session') {
    end = await runSession(job, { ...launch, prompt: await describeConflict(job), resume: null });
  }
  return outcomeOf(end, choice.agent);
}

async function describeConflict(job: Job): Promise<string> {
  const { left, right, files } = conflictAwaitedBy(job);
  const authors = async (side: string, other: string): Promise<TaskPlan[]> => {
    const commits = new Set(await commitsTouching(job.services.repository, other, side, files));
    return [...job.run.tasks.values()]
      .filter(({ attempt }) => commits.has(attempt?.progress.result?.commit ?? ''))
      .map(({ plan }) => plan)
      .slice(-TASKS_PER_SIDE);
  };
  return conflictPrompt(files, await authors(left, right), await authors(right, left));
}

function handOver(job: Job, cause: string): Outcome {
  const { files } = conflictAwaitedBy(job);
  const why = `Conflict in ${files.join(', ')}. ${cause} Resolve it in the worktree, then finish the task.`;
  return { kind: 'handed-over', why };
}

function change(job: Job, key: string, changes: Partial<OpenConflict>): void {
  const conflict = job.run.conflicts.get(key);
  if (conflict) job.record({ type: 'conflict-changed', conflict: { ...conflict, ...changes } });
}
