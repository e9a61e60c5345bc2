import { elapsedWords, listed } from '../../common/words';
import type { AcceptedSoFar } from '../../protocol/replies';
import { shownTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { findingsOf } from '../../protocol/status-text';
import { labelOf } from '../../workflow/model';
import { dotted, taskStateText, usageText } from '../wording';

/** What to read before the diff: what was said, and what the check printed. Markdown source. */
export function reportOn(run: RunStatus, task: TaskStatus | undefined, note?: string): string {
  const sections = task
    ? sectionsOf(task)
    : shownTasksOf(run).flatMap((each) =>
        section(`${each.title} (${taskStateText(each)})`, summaryOf(each)),
      );
  const facts = task
    ? dotted(task.agent && labelOf(task.agent), elapsedWords(task), usageText(task.usage))
    : dotted(`run ${run.runNumber}`, usageText(run.usage));
  const heading = `# ${dotted(task?.title ?? run.workflow, facts)}`;
  return [heading, note, ...sections].filter(Boolean).join('\n\n');
}

/** Says what the diff of a run without an integrated result is made of. */
export function soFarNote({ tasks, conflicts }: AcceptedSoFar): string {
  const shown = `These are the changes of the accepted tasks: ${listed(tasks)}.`;
  if (conflicts.length === 0) return shown;
  return `${shown}\nThey conflict in ${listed(conflicts)}, where you see conflict markers.`;
}

function summaryOf(task: TaskStatus): string {
  const { overridden, message, lastMessage, checkOutput } = task;
  const findings = findingsOf(task).map(({ heading, text }) => `### ${heading}\n${text}`);
  return [overridden && message, cautionsOf(task), lastMessage ?? checkOutput, ...findings]
    .filter(Boolean)
    .join('\n\n');
}

function cautionsOf({ warnings, resolvedConflicts }: TaskStatus): string {
  const resolved = `A conflict in ${listed(resolvedConflicts)} was resolved to make its baseline. Redo opens it again.`;
  const lines = [
    ...warnings.map(({ message }) => message),
    ...(resolvedConflicts.length > 0 ? [resolved] : []),
  ];
  return lines.map((line) => `- ${line}`).join('\n');
}

function sectionsOf(task: TaskStatus): string[] {
  const findings = findingsOf(task);
  return [
    ...section('What went wrong', task.state === 'failed' ? task.message : null),
    ...section('Accepted, check overridden', task.overridden ? task.message : null),
    ...section('Why it is blocked', task.reason === 'blocked' ? task.message : null),
    ...section('Warnings', cautionsOf(task)),
    ...section('Last message', task.lastMessage),
    ...findings.flatMap(({ heading, text }) => section(heading, text)),
    ...(findings.some(({ text }) => text === task.checkOutput)
      ? []
      : section('Check output', task.checkOutput)),
  ];
}

function section(heading: string, text: string | null): string[] {
  return text?.trim() ? [`## ${heading}\n${text.trimEnd()}`] : [];
}
