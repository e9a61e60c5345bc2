import { count } from '../../common/words';
import type { ImportedTask } from './apply';
import { FORMATS, type TaskList } from './task-list';

export interface ImportReport extends Pick<TaskList, 'format' | 'tag' | 'notes'> {
  file: string;
  dryRun: boolean;
  tasks: ImportedTask[];
}

export function describeImport({ file, format, tag, tasks }: ImportReport): string {
  const having = (action: ImportedTask['action']): number =>
    tasks.filter((it) => it.action === action).length;
  const source = tag === undefined ? FORMATS[format] : `${FORMATS[format]}, tag ${tag}`;
  return `${file} (${source}): ${count(having('create'), 'new task')}, ${having('update')} updated, ${having('keep')} unchanged.`;
}
