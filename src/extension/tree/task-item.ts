import { elapsedWords } from '../../common/elapsed-words';
import { shorten } from '../../common/words';
import type { TaskStatus } from '../../protocol/status';
import { AGENT_LABELS } from '../../workflow/model';
import { commandsFor } from '../commands/applicable';
import { keyOf, referenceTo, type TaskTarget } from '../commands/target';
import { commandToOpen } from '../waiting/waiting-tasks';
import { dateWords, dotted, standingWords, usageWords } from '../wording';
import { stateIcon } from './icons';
import type { Look } from './row';

/** How a task of a run looks in either tree. */
export function taskItem(target: TaskTarget): Look {
  const { task } = target;
  const commands = commandsFor(target);
  const started = task.state !== 'waiting' || commands.includes('showOutput');
  return {
    id: keyOf(target),
    label: task.title,
    description: taskDescription(task),
    iconPath: stateIcon(task.state),
    tooltip: tooltipOf(task),
    contextValue: ['task', task.state, task.reason, ...commands].join(' '),
    command: {
      title: 'Open',
      command: started ? commandToOpen(task) : 'plait.openGraph',
      arguments: [referenceTo(target)],
    },
  };
}

export function taskDescription(task: TaskStatus): string {
  const until = task.resumeAt && `until ${dateWords(task.resumeAt)}`;
  return dotted(standingWords(task), until, elapsedWords(task), usageWords(task.usage));
}

function tooltipOf(task: TaskStatus): string {
  const agent = task.agent && AGENT_LABELS[task.agent];
  const paragraphs = [
    `${task.title}\n${dotted(taskDescription(task), agent)}`,
    task.message,
    task.lastMessage,
    task.branch,
  ];
  return paragraphs.flatMap((text) => (text ? shorten(text, 1000) : [])).join('\n\n');
}
