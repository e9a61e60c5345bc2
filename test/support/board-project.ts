import { join } from 'node:path';
import type { BoardTask } from '../../src/board/task';
import { note, useProject, type Project } from './project';

/** The file of a task that is a command. By default it notes that it ran and writes `<id>.txt`. */
export function commandTask(id: number, blockedBy: number[] = [], settings: object = {}) {
  const plait = { run: `${note()}; echo ${id} > ${id}.txt`, ...settings };
  const task = {
    id,
    subject: `Task ${id}`,
    description: '',
    status: 'pending',
    owner: null,
    blockedBy,
    plait,
  };
  return { [`.tasks/task_${id}.json`]: `${JSON.stringify(task, null, 2)}\n` };
}

function withBoard(project: Project) {
  return Object.assign(project, {
    board: <T = BoardTask>(...args: string[]) => project.json<T>(0, 'board', ...args),
    tasks: (...flags: string[]) => project.json<BoardTask[]>(0, 'board', 'list', ...flags),
    runBoard: (code = 0, ...flags: string[]) => project.json(code, 'board', 'run', ...flags),
    /** The results in a commit: its `.txt` files. */
    textsAt: (commit: string | null) =>
      project
        .git('ls-tree', '--name-only', commit!)
        .split('\n')
        .filter((name) => name.endsWith('.txt')),
    /** Commits the board, pulls and pushes. */
    share(...pullFlags: string[]) {
      if (project.git('status', '--porcelain') !== '') project.commit({}, 'Update the board');
      project.git('pull', '--quiet', '--no-edit', '--no-rebase', ...pullFlags);
      project.git('push', '--quiet');
    },
  });
}

export type BoardProject = ReturnType<typeof withBoard>;

/** A project whose board is committed. */
export function useBoardProject(...files: Record<string, string>[]) {
  return withBoard(useProject(undefined, Object.assign({ 'README.md': 'A project.\n' }, ...files)));
}

/** Two clones of a bare remote. Neither has a commit of the other's that was not pushed. */
export function useClones(...files: Record<string, string>[]) {
  const one = useBoardProject(...files);
  const remote = join(one.root, 'remote.git');
  one.git('init', '--quiet', '--bare', '--initial-branch=main', remote);
  one.git('remote', 'add', 'origin', remote);
  one.git('push', '--quiet', '--set-upstream', 'origin', 'main');
  const two = withBoard(useProject(undefined, null));
  two.git('remote', 'add', 'origin', remote);
  two.git('fetch', '--quiet');
  two.git('switch', '--quiet', 'main');
  return [one, two] as const;
}
