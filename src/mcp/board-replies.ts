import type { Completed } from '../board/claims';
import {
  compareIds,
  recordedResultOf,
  type BoardSnapshot,
  type BoardTask,
  type BoardTaskStatus,
} from '../board/task';
import { shorten } from '../common/words';
import { firstPage, pageOfText } from './replies';

export function completedReply({ task, unblocked }: Completed): object {
  return { task: briefTask(task), unblocked: [], ...idList('unblocked', unblocked) };
}

const SUBJECT_LENGTH = 200;
const IDS_SHOWN = 30;
const PROBLEMS_SHOWN = 3;

/** A task in a list, or after a change. What is empty is left out. */
export function briefTask(task: BoardTask): object {
  const { id, status, ready, owner, blockedBy, openBlockers } = task;
  return {
    id,
    subject: shorten(task.subject, SUBJECT_LENGTH),
    status,
    ...(ready && { ready }),
    ...(task.manual && { manual: true }),
    ...(task.proposed && { proposed: true }),
    ...(recordedResultOf(task) !== null && { landed: task.landed }),
    ...(owner !== null && { owner }),
    ...idList('blockedBy', blockedBy),
    ...idList('openBlockers', openBlockers),
  };
}

/** All that is needed to work on it. A long description goes on at `next_cursor`. */
export function fullTask(task: BoardTask, cursor?: string): object {
  const { subject, description, leaseExpiresAt, commit } = task;
  // What does not fit the subject's field must still be there to read.
  const text = subject.length > SUBJECT_LENGTH ? `${subject}\n\n${description}` : description;
  const { page, next } = pageOfText(text, cursor);
  return {
    ...briefTask(task),
    description: page,
    ...(leaseExpiresAt !== null && { leaseExpiresAt }),
    ...(commit !== null && { commit }),
    ...(task.createdBy !== null && { createdBy: shorten(task.createdBy, SUBJECT_LENGTH) }),
    ...(typeof task.plait.review === 'boolean' && { review: task.plait.review }),
    next_cursor: next,
  };
}

/** The cursor is the last id shown, so no task is missed or repeated while the board changes. */
export function taskPage(
  { tasks, problems }: BoardSnapshot,
  { status, ready, cursor }: { status?: BoardTaskStatus; ready?: boolean; cursor?: string },
): object {
  const matching = tasks.filter(
    (task) => task.status === (status ?? task.status) && task.ready === (ready ?? task.ready),
  );
  const rest = cursor ? matching.filter(({ id }) => compareIds(id, cursor) > 0) : matching;
  const page = firstPage(rest, briefTask);
  const shown = problems.slice(0, PROBLEMS_SHOWN).map(({ message }) => shorten(message, 300));
  return {
    total: matching.length,
    tasks: page,
    ...(page.length < rest.length && { next_cursor: String(rest[page.length - 1]?.id) }),
    ...(problems.length > 0 && { problemCount: problems.length, problems: shown }),
  };
}

/** A list that is cut short comes with its true length. */
function idList(name: string, ids: readonly unknown[]): object {
  if (ids.length === 0) return {};
  const count = ids.length > IDS_SHOWN && { [`${name}Count`]: ids.length };
  return { [name]: ids.slice(0, IDS_SHOWN), ...count };
}
