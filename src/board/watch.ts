import { existsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isTaskFile } from './files';

export interface Watch {
  dispose(): void;
}

const DEBOUNCE_MS = 50;

/** Calls `changed` soon after a task file changes, or the folder comes or goes. */
export function watchFolder(folder: string, changed: () => void): Watch {
  let timer: NodeJS.Timeout | undefined;
  let inner: FSWatcher | undefined;

  const schedule = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      changed();
    }, DEBOUNCE_MS);
  };
  const rewatch = (): void => {
    inner?.close();
    inner = watchNames(folder, isTaskFile, schedule);
    schedule();
  };
  const outer = watchNames(dirname(folder), (name) => name === basename(folder), rewatch);
  rewatch();
  return {
    dispose() {
      clearTimeout(timer);
      inner?.close();
      outer?.close();
    },
  };
}

function watchNames(
  folder: string,
  matters: (name: string) => boolean,
  changed: () => void,
): FSWatcher | undefined {
  try {
    const watcher = watch(folder, { persistent: false }, (_event, name) => {
      if (name === null || matters(name)) changed();
    });
    // Windows reports the removal of a watched folder as an error.
    return watcher.on('error', changed);
  } catch (error) {
    if (existsSync(folder)) throw error;
    return undefined;
  }
}
