// What a run would do, in words: for a dialog, a document and the terminal of a task.

import { count, listed } from '../../common/words';
import type { Preview } from '../../protocol/replies';
import type { TaskForecast } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';

const VERBS: Record<TaskForecast['action'], string> = {
  run: 'runs',
  maybe: 'may run',
  continue: 'goes on',
  verify: 'is verified',
  keep: 'is kept',
  wait: 'waits',
  skip: 'is left out',
  remove: 'is removed',
};

export function previewLines(tasks: TaskForecast[]): string[] {
  // Without an integration, there is nothing to say of it.
  return tasks
    .filter(({ id, action }) => id !== INTEGRATION || action !== 'skip')
    .map(({ id, action, why }) => `${id} ${VERBS[action]}: ${why}`);
}

export function movedBaseText({ baseMoved, runNumber }: Preview): string | null {
  if (!baseMoved) return null;
  const commits = count(baseMoved.commits, 'commit');
  return `${baseMoved.branch} has ${commits} that the tasks of run ${runNumber} do not see.`;
}

export function warningLines(warnings: Preview['warnings']): string[] {
  return warnings.map(({ line, message }) => `Warning, line ${line}: ${message}`);
}

export function previewText(preview: Preview): string {
  const { workflow, runNumber, fresh, tasks, warnings } = preview;
  const paragraphs = [
    `Running "${workflow}" would ${fresh ? 'start' : 'go on with'} run ${runNumber}.`,
    movedBaseText(preview),
    preview.carried.length > 0 &&
      `Completed earlier, and landing with this run: ${listed(preview.carried, 20)}`,
    previewLines(tasks).join('\n'),
    warningLines(warnings).join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
