import * as vscode from 'vscode';
import type { BoardSnapshot } from '../../board/task';
import type { Watch } from '../../board/watch';
import { explain } from '../../common/problem';
import type { Project } from '../projects/project';

export interface BoardReading extends BoardSnapshot {
  /** Why the board as a whole cannot be read, if so. */
  failure?: string;
}

export function failedReading(error: unknown): BoardReading {
  return { tasks: [], problems: [], failure: explain(error) };
}

/** Reports the project's board soon, and again whenever a file changes or a lease ends. */
export function watchBoard(
  project: Project,
  listener: (reading: BoardReading) => void,
): vscode.Disposable {
  let disposed = false;
  let watch: Watch | undefined;
  const fail = (error: unknown): void => {
    if (!disposed) listener(failedReading(error));
  };
  project
    .boardStore()
    .then((store) => {
      if (!disposed) watch = store.watch(listener, fail);
    })
    .catch(fail);
  return new vscode.Disposable(() => {
    disposed = true;
    watch?.dispose();
  });
}
