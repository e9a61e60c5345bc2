import { Problem } from '../common/problem';

export const MAX_TASKS = 100_000;
export const MAX_TASK_BYTES = 1024 * 1024;
/** For ids and owners, which appear in every list and message. */
export const MAX_NAME_LENGTH = 200;
/** What a task's text has to leave free, so that a claim and a result still fit in its file. */
export const BOOKKEEPING_BYTES = 2048;

export function tooManyTasks(): Problem {
  return new Problem(
    'limit',
    'A board may have at most 100,000 tasks.',
    'Move the files of completed tasks out of its folder.',
    'invalid',
  );
}

export function taskTooLarge(): Problem {
  return new Problem(
    'limit',
    'A task may have at most 1 MiB.',
    'Commit the material as a file and name it in the description.',
    'invalid',
  );
}
