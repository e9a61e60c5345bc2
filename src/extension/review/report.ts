import { elapsedWords } from '../../common/elapsed-words';
import { allTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { AGENT_LABELS } from '../../workflow/model';
import { dotted, standingWords, usageWords } from '../wording';

/** What to read before the diff: what was said, and what the check printed. Markdown source. */
export function reportOn(run: RunStatus, task: TaskStatus | undefined): string {
  const sections = task
    ? sectionsOf(task)
    : allTasksOf(run).flatMap((each) =>
        section(`${each.title} (${standingWords(each)})`, each.lastMessage ?? each.checkOutput),
      );
  const facts = task
    ? dotted(task.agent && AGENT_LABELS[task.agent], elapsedWords(task), usageWords(task.usage))
    : dotted(`run ${run.runNumber}`, usageWords(run.usage));
  return [`# ${dotted(task?.title ?? run.workflow, facts)}`, ...sections].join('\n\n');
}

function sectionsOf(task: TaskStatus): string[] {
  return [
    ...section('What went wrong', task.state === 'failed' ? task.message : null),
    ...section('Last message', task.lastMessage),
    ...section('Check output', task.checkOutput),
  ];
}

function section(heading: string, text: string | null): string[] {
  return text?.trim() ? [`## ${heading}\n${text.trimEnd()}`] : [];
}
