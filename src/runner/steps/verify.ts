import type { Outcome } from '../../engine/outcomes';
import { checksOf } from '../../engine/plan';
import type { Rejection } from '../../engine/records';
import { failingFast } from '../../terminal/shell';
import { describeFailure, runCommand } from './command';
import { excerptOf } from './excerpt';
import { resultOf } from './facts';
import type { Job } from './job';
import { workspaceOf } from './workspace';

/** Holds a result against the task's outputs and checks. */
export async function verify(job: Job): Promise<Outcome> {
  const { plan } = job.task();
  const rejection = (await checkOutputs(job, plan.outputs)) ?? (await runChecks(job, plan.check));
  // The integration has had no worktree so far, and a reviewer may want to edit it.
  if (plan.work.kind === 'merge' && plan.review) await workspaceOf(job).open(job);
  return { kind: 'verified', checks: checksOf(plan), rejection };
}

async function checkOutputs(job: Job, outputs: string[]): Promise<Rejection | null> {
  if (outputs.length === 0) return null;
  const missing = await workspaceOf(job).missingOutputs(job, resultOf(job), outputs);
  if (missing.length === 0) return null;
  const message = `These outputs are missing (a file that git ignores does not count): ${missing.join(', ')}`;
  return { reason: 'outputs-missing', message, output: '' };
}

async function runChecks(job: Job, commands: string[]): Promise<Rejection | null> {
  if (commands.length === 0) return null;
  const desk = await workspaceOf(job).open(job);
  job.show({ stage: 'check' });
  return desk.check(async () => {
    for (const command of commands) {
      const end = await runCommand(job, failingFast(command), desk.path);
      const output = excerptOf(end.output);
      job.record({ type: 'checked', task: job.id, output });
      if (end.failure === null) continue;
      const message = `The check ${describeFailure(command, end.failure, end.output)}`;
      return { reason: 'check-failed', message, output };
    }
    return null;
  });
}
