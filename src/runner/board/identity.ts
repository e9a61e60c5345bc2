import { runOwner } from '../../board/session';
import type { TaskFields } from '../../board/task';
import type { Run } from '../../engine/run';
import { hasWork } from './stance';

type Described = Pick<TaskFields, 'id' | 'subject' | 'description' | 'owner'>;

export function promptOf({ subject, description }: Described): string {
  return description.trim() === '' ? subject : `${subject}\n\n${description}`;
}

/**
 * Whether the run's work under this id was for something else, as after a switch of branches that
 * brought another board. An edited task is told from that by the run's claim, which it still bears.
 */
export function isNamesake(run: Run, task: Described): boolean {
  const record = run.tasks.get(String(task.id));
  if (!record || !hasWork(record) || task.owner === runOwner(run.origin.runNumber)) return false;
  const { work } = record.plan;
  return work.kind === 'agent' && work.prompt !== promptOf(task);
}
