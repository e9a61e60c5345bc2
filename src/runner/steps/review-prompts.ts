import { shorten } from '../../common/words';
import type { TaskSpec } from '../../plan/spec';
import { LONGEST_CHANGES, paragraphs, quoted, textOf } from './prompts';

// What Plait says to agents that did not do the work: checks, judges, and the one that fixes a final check.

const DROPPED = 'You may run anything in this folder. Whatever you write there is dropped.';
const NOBODY = 'Nobody will answer a question.';
/** For all the prompts of a run together. */
const LONGEST_PURPOSES = 40_000;

export const CHECK_VERDICTS = ['pass', 'fail'];

export interface Reviewed {
  /** The tasks whose work it is. */
  purposes: TaskSpec[];
  revisions: readonly string[];
  /** The commit that the work began from. */
  baseline: string;
}

export function checkPrompt(prompt: string, { purposes, revisions, baseline }: Reviewed): string {
  return paragraphs(
    prompt,
    `You are reviewing a change that is checked out in this folder. It began from the commit ${baseline}, so \`git diff ${baseline} HEAD\` shows it. ${DROPPED}`,
    describeTasks(purposes),
    revisions.length > 0 &&
      paragraphs('A person has added these requests:', ...revisions.map(quoted)),
    `${NOBODY} If the change has to be corrected, say exactly how in your last message: it is all that its author will see. End that message with the line \`PLAIT: pass\` or the line \`PLAIT: fail\`.`,
  );
}

/** One result of a pair. */
export interface Contender {
  label: string;
  commit: string;
  changes: string | null;
}

export function judgePrompt(
  prompt: string,
  task: TaskSpec,
  baseline: string,
  pair: Contender[],
): string {
  return paragraphs(
    prompt ||
      'Which result does the task more correctly and completely, and is easier to maintain?',
    `You are comparing two results of one task. Both have passed its checks. This folder holds the commit ${baseline}, which they began from. ${DROPPED}`,
    describeTasks([task]),
    ...pair.map(({ label, commit, changes }) =>
      paragraphs(
        `Result ${label} is the commit ${commit} (\`git show ${commit}\` shows all of it):`,
        quoted(shorten(changes || 'It changes nothing.', LONGEST_CHANGES)),
      ),
    ),
    `${NOBODY} Give your reason in your last message, and end it with the line \`PLAIT: A\` or the line \`PLAIT: B\`, for the better one.`,
  );
}

export function interruptedQuestionPrompt(folder: string, verdicts: readonly string[]): string {
  const lines = verdicts.map((verdict) => `the line \`PLAIT: ${verdict}\``).join(' or ');
  return `Your session ended without a verdict. Your working folder is now ${folder}, without anything that you wrote. Go on from where you left off. Put all that you have found in your last message, and end it with ${lines}.`;
}

export function finalFixPrompt(purposes: TaskSpec[]): string {
  return paragraphs(
    'This folder holds the results of several tasks, merged. Your job is to make the final checks pass on them, with the smallest change that keeps what each task set out to do. Do not weaken a check.',
    describeTasks(purposes),
  );
}

function describeTasks(tasks: TaskSpec[]): string {
  const [only, other] = tasks;
  if (only && !other) return paragraphs('The task was:', quoted(textOf(only.work)));
  const room = Math.floor(LONGEST_PURPOSES / tasks.length);
  const each = tasks.map(
    ({ id, work }) =>
      `Task ${JSON.stringify(id)}:\n${quoted(shorten(textOf(work), Math.max(80, room)))}`,
  );
  return shorten(paragraphs('The tasks were:', ...each), 2 * LONGEST_PURPOSES);
}
