import { listed, shorten } from '../../common/words';
import type { FollowUp, Update } from '../../engine/attempt';
import type { Work } from '../../plan/spec';
import type { Purpose } from '../purposes';

// What Plait itself says to an agent that does a task, or resolves a conflict.

const GO_ON =
  'Your session was interrupted. Go on with the task from where you left off, and finish it.';
const BEGUN =
  'An earlier session began this task, and what it did is in this folder. Go on from there.';
const EDITED =
  'A person has also changed the files in this folder by hand. Read them again, and keep those changes.';
const LONGEST_PURPOSE = 4000;
export const LONGEST_CHANGES = 16_000;
const MOST_CONFLICTS = 100;

/** What has happened to a task before a new session takes it on. */
interface History {
  begun: boolean;
  revisions: readonly string[];
  upstream: UpstreamChange | null;
  followUp: FollowUp | null;
}

interface UpstreamChange extends Update {
  to: string;
  changes: string | null;
  conflicts: readonly string[];
  setupFailure: string | null;
}

/** A new session is told the prompt and nothing else, unless it takes over from another. */
export function openingPrompt(prompt: string, history: History): string {
  const { begun, revisions, upstream, followUp } = history;
  const sent = followUp?.kind === 'revision' ? revisions.slice(0, -1) : revisions;
  return paragraphs(
    prompt,
    ...(sent.length > 0
      ? ['A person has added these requests, oldest first. They still apply:', ...sent.map(quoted)]
      : []),
    upstream ? describeUpdate(upstream, followUp !== null) : begun && BEGUN,
    followUp && describe(followUp),
  );
}

function describeUpdate(upstream: UpstreamChange, isMoreToDo: boolean): string {
  const { from, to, changes, conflicts, snapshot, unfinished, setupFailure } = upstream;
  const job =
    unfinished || isMoreToDo
      ? 'Bring the work in line with that, and finish the task.'
      : 'Your job is only to bring the work in line with that. Do not start again. If it still fits, change nothing and end your turn.';
  return paragraphs(
    `An earlier session ${unfinished ? 'began' : 'did'} this task, and its work is in this folder. Since then, the files that the task builds on have changed upstream. ${job}`,
    changes && `What changed upstream (\`git diff ${from} ${to}\` shows all of it):`,
    changes && quoted(shorten(changes, LONGEST_CHANGES)),
    setupFailure && `${setupFailure}\n\nIt passes without this task's work, so fix that too.`,
    conflicts.length > 0 &&
      paragraphs(
        `The work conflicts with those changes in: ${listed(conflicts, MOST_CONFLICTS)}`,
        'Resolve these so that the purpose of both sides is met, and leave no conflict marker. Some conflicts have no markers: a binary file or a submodule is now as the upstream has it, and a file that one side deleted or renamed is as the other side has it. Put the right version there, or delete the file.',
        snapshot &&
          `\`git cat-file --filters ${snapshot}:<path>\` shows a file as the earlier session left it.`,
      ),
  );
}

export function continuingPrompt(
  followUp: FollowUp | null,
  folder: { path: string; moved: boolean; lost: boolean },
): string {
  return paragraphs(
    followUp ? describe(followUp) : GO_ON,
    folder.moved &&
      `Your working folder is now ${folder.path}. Do not use its earlier path: that may belong to another task.`,
    folder.lost &&
      'The folder was deleted and has been made again. Your latest changes may be missing, so check.',
  );
}

export function conflictPrompt(files: string[], ours: Purpose[], theirs: Purpose[]): string {
  return paragraphs(
    'A git merge in this folder has stopped on conflicts. Resolve them so that the purpose of both sides is met, and change nothing else.',
    `The files in conflict:\n${bullets(files)}`,
    side('Our side (HEAD)', ours),
    side('Their side (MERGE_HEAD)', theirs),
    'Leave no conflict marker. A binary file, or one that one side deleted, has no markers: leave the version that should stay (or delete the file) and run `git add` on it. `git cat-file --filters :2:<path>` and `:3:<path>` show its two sides. Do not commit, and do not abort the merge.',
  );
}

export function unresolvedPrompt(problems: string[]): string {
  return `The merge is not resolved yet:\n${bullets(problems)}\n\nResolve these, and change nothing else.`;
}

function side(name: string, purposes: Purpose[]): string {
  if (purposes.length === 0) return `${name} holds commits that \`git log\` shows.`;
  return paragraphs(`${name} set out to do this:`, ...purposes.map(describePurpose));
}

function describePurpose(purpose: Purpose): string {
  const excerpt = (text: string): string => quoted(text.trim().slice(0, LONGEST_PURPOSE));
  if (typeof purpose === 'string') return `A commit:\n${excerpt(purpose)}`;
  const { id, work } = purpose;
  return work.kind === 'none' ? '' : `Task ${JSON.stringify(id)}:\n${excerpt(textOf(work))}`;
}

export function textOf(work: Work): string {
  if (work.kind === 'none') return '';
  return work.kind === 'agent' ? work.prompt : `Run this command: ${work.command}`;
}

function describe(followUp: FollowUp): string {
  if (followUp.kind === 'revision') return paragraphs(followUp.text, !!followUp.edited && EDITED);
  return paragraphs(
    `The work was not accepted. ${followUp.message}`,
    followUp.output !== '' && `Its output:\n\n${followUp.output}`,
    'Fix the cause. The work is checked again when you end your turn.',
  );
}

export function quoted(text: string): string {
  return `> ${text.trimEnd().replaceAll('\n', '\n> ')}`;
}

function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

export function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
