import { count } from '../../common/words';
import type { Preview } from '../../protocol/replies';
import type { TaskForecast } from '../../protocol/status';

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

export function forecastLines(tasks: TaskForecast[]): string[] {
  return tasks.map(({ id, action, why }) => `${id} ${VERBS[action]}: ${why}`);
}

export function movedBaseWords({ baseMoved, runNumber }: Preview): string | null {
  if (!baseMoved) return null;
  const commits = count(baseMoved.commits, 'commit');
  return `${baseMoved.branch} has ${commits} that the tasks of run ${runNumber} do not see.`;
}

export function warningLines(warnings: Preview['warnings']): string[] {
  return warnings.map(({ line, message }) => `Warning, line ${line}: ${message}`);
}
