import { Problem } from '../../common/problem';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { count } from '../../common/words';
import { liveCandidateOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { statusOfTask } from './admission';

// Whom a command means, when its task may have candidates.

interface Named {
  task: string;
  candidate?: number;
}

/** The task itself, unless a candidate is named. */
export function namedIn(status: RunStatus, { task: id, candidate }: Named): TaskStatus {
  const task = statusOfTask(status, id);
  if (candidate === undefined) return task;
  const { candidates = [] } = task;
  const named = candidates[candidate - 1];
  if (named) return named;
  throw new Problem(
    'unknown-candidate',
    candidates.length === 0
      ? `${id} has no candidates.`
      : `${id} has ${count(candidates.length, 'candidate')}, so there is no candidate ${candidate}.`,
    `${plaitCommand('status', status.workflow)} shows what it has.`,
    'invalid',
  );
}

type Verb = 'attach' | 'logs' | 'finish' | 'diff' | 'accept' | 'revise' | 'choose';

/** Refuses a task that stands for those of its items. */
export function requireOne({ id, items }: TaskStatus, commandFor: (item: string) => string): void {
  const [first] = items ?? [];
  if (!first) return;
  const cause = `${id} has one task for each of its items.`;
  throw new Problem('which-item', cause, `Name one, as in ${commandFor(first.id)}.`, 'invalid');
}

/** For a command about one session or one result: the candidate that is named, at work, or chosen. */
export function subjectOf(status: RunStatus, named: Named, verb: Verb): TaskStatus {
  const task = namedIn(status, named);
  const { candidates } = task;
  if (verb !== 'accept' && verb !== 'revise')
    requireOne(task, (item) => taskCommand(verb, status.workflow, item));
  if (!candidates) return task;
  const isAboutSession = verb === 'attach' || verb === 'logs' || verb === 'finish';
  if (isAboutSession && (task.live || task.reason === 'conflict')) return task;
  const atWork = candidates.filter(({ live }) => live);
  // Which session to end is never guessed.
  const isClear = isAboutSession && (verb !== 'finish' || atWork.length === 1);
  const chosen = verb === 'choose' ? undefined : candidates.find((it) => it.chosen);
  const meant = (isClear ? liveCandidateOf(task) : undefined) ?? chosen;
  if (meant) return meant;
  if (isAboutSession && atWork.length === 0) return task;

  const example = atWork[0] ?? candidates.find(({ passed }) => passed);
  const number = String(example?.number ?? 1);
  const flags = ['--candidate', number, ...(verb === 'revise' ? ['-m', 'What should change'] : [])];
  const command =
    verb === 'accept' || verb === 'choose'
      ? taskCommand('choose', status.workflow, task.id, number)
      : taskCommand(verb, status.workflow, task.id, ...flags);
  throw new Problem(
    'which-candidate',
    `${task.id} has ${count(candidates.length, 'candidate')}, and none has been chosen.`,
    `Name one, as in ${command}.`,
    'invalid',
  );
}
