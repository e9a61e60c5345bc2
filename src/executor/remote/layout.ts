// Where things are in a worker's folder.

/** The repository and its worktree. */
export const WORK = 'work';
export const CHECKOUT = `${WORK}/checkout`;

/** Marks the first process of a container that Plait has started. */
export const FIRST_PROCESS = 'plait-container';

/** It only waits. A shell also collects the processes that lose their parent. */
export const WAITING_COMMAND = [
  'sh',
  '-c',
  'trap "exit 0" TERM; while :; do sleep 86400 & wait $!; [ $? = 127 ] && exit 127; done',
  FIRST_PROCESS,
];
