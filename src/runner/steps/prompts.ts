import type { FollowUp } from '../../engine/model';
import type { Purpose } from '../purposes';

// Everything that Plait itself says to an agent.

const GO_ON =
  'Your session was interrupted. Go on with the task from where you left off, and finish it.';
const BEGUN =
  'An earlier session began this task, and what it did is in this folder. Go on from there.';
const LONGEST_PURPOSE = 4000;

/** A new session is told the prompt and nothing else, unless it takes over from a lost one. */
export function openingPrompt(prompt: string, followUp: FollowUp | null, begun: boolean): string {
  return paragraphs(prompt, begun && BEGUN, followUp && describe(followUp));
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
  const quoted = (text: string): string =>
    text.trim().slice(0, LONGEST_PURPOSE).replace(/^/gm, '> ');
  if (typeof purpose === 'string') return `A commit:\n${quoted(purpose)}`;
  const { id, work } = purpose;
  if (work.kind === 'none') return '';
  const text = work.kind === 'agent' ? work.prompt : `Run this command: ${work.command}`;
  return `Task ${JSON.stringify(id)}:\n${quoted(text)}`;
}

function describe(followUp: FollowUp): string {
  if (followUp.kind === 'revision') return followUp.text;
  return paragraphs(
    `Your work was not accepted. ${followUp.message}`,
    followUp.output !== '' && `Its output:\n\n${followUp.output}`,
    'Fix the cause. The work is checked again when you end your turn.',
  );
}

function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
