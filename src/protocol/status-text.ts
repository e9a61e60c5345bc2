// What the command line and the editor say alike about a task.
import { taskCommand } from '../common/shell-quoting';
import { count, listed } from '../common/words';
import { labelOf } from '../workflow/model';
import { isCandidate, type CheckStatus, type ConflictForecast, type TaskStatus } from './status';

export function nameOf(task: TaskStatus): string {
  return isCandidate(task) ? `candidate ${task.number} of ${task.task}` : task.id;
}

/** A command about a task or a candidate, for a person to paste. */
export function commandAbout(
  verb: string,
  workflow: string,
  task: TaskStatus,
  ...flags: string[]
): string {
  if (!isCandidate(task)) return taskCommand(verb, workflow, task.id, ...flags);
  const number = [...(verb === 'choose' ? [] : ['--candidate']), String(task.number)];
  return taskCommand(verb, workflow, task.task, ...number, ...flags);
}

export function checkName({ kind, name }: CheckStatus): string {
  if (kind === 'agent') return `Review by ${labelOf(name)}`;
  return kind === 'outputs' ? `Outputs ${name}` : name;
}

export const OUTCOME_WORDS: Record<CheckStatus['outcome'], string> = {
  pass: 'passed',
  fail: 'failed',
  'no-verdict': 'no verdict',
  overridden: 'overridden',
};

export function verdictText(check: CheckStatus): string {
  return `${checkName(check)}: ${OUTCOME_WORDS[check.outcome]}`;
}

/** What agents have said about the task's result: as its checks, and in choosing it. */
export function findingsOf({ checks, choice }: TaskStatus): { heading: string; text: string }[] {
  const reviews = checks.flatMap((check) =>
    check.findings ? { heading: verdictText(check), text: check.findings } : [],
  );
  if (!choice?.reason) return reviews;
  return [
    ...reviews,
    { heading: `Why candidate ${choice.candidate} was chosen`, text: choice.reason },
  ];
}

/** Empty if nothing is known. */
export function workSoFarText({ doing, changedFiles, message }: TaskStatus): string {
  const files = changedFiles !== null && `${count(changedFiles, 'file')} changed`;
  // A request for approval names the same tool call.
  return [files, doing !== message && doing].filter(Boolean).join(' · ');
}

export function forecastText({ task, files }: ConflictForecast): string {
  return `So far it conflicts with ${task}, in ${listed(files)}.`;
}
