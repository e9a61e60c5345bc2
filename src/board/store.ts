import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../common/problem';
import { Board } from './board';
import {
  claimTask,
  completeTask,
  releaseTask,
  type ClaimRequest,
  type Completed,
  type CompleteOptions,
} from './claims';
import { createTask, deleteTask, updateTask, type NewTask, type TaskEdit } from './edits';
import { readBoard, writeChanges } from './files';
import { withLock } from './lock';
import type { BoardSnapshot, BoardTask, TaskId } from './task';
import { watchFolder, type Watch } from './watch';

export const BOARD_FOLDER = '.tasks';

/** A repository's board, the same from all its worktrees. */
export function boardOf(repository: { mainCheckout: string; boardCheckout?: string }): BoardStore {
  return new BoardStore(join(repository.boardCheckout ?? repository.mainCheckout, BOARD_FOLDER));
}

/** Timers overflow beyond 24 days. */
const LONGEST_WAIT_MS = 24 * 60 * 60 * 1000;

/** A folder of task files that many processes use at once. A refusal is a `Problem`. */
export class BoardStore {
  constructor(readonly folder: string) {}

  /** A folder that does not exist is an empty board. */
  read(): Promise<BoardSnapshot> {
    return this.simulate((board) => board.snapshot());
  }

  get(id: TaskId): Promise<BoardTask> {
    return this.simulate((board) => board.view(id));
  }

  create(input: NewTask): Promise<BoardTask> {
    return this.change((board) => createTask(board, input));
  }

  update(id: TaskId, edit: TaskEdit): Promise<BoardTask> {
    return this.change((board) => updateTask(board, id, edit));
  }

  claim(claim: ClaimRequest): Promise<BoardTask> {
    return this.change((board) => claimTask(board, claim));
  }

  complete(id: TaskId, options?: CompleteOptions): Promise<Completed> {
    return this.change((board) => completeTask(board, id, options));
  }

  release(id: TaskId): Promise<BoardTask> {
    return this.change((board) => releaseTask(board, id));
  }

  delete(id: TaskId): Promise<BoardTask> {
    return this.change((board) => deleteTask(board, id));
  }

  /** What `rule` would give. Nothing is written. */
  simulate<T>(rule: (board: Board) => T): Promise<T> {
    return this.#withProblems(async () => rule(await readBoard(this.folder)));
  }

  /**
   * Applies rules from edits.ts and claims.ts with no other writer in between. If `rule` throws,
   * nothing is written. It may be called twice, so it must act on nothing but its board.
   */
  change<T>(rule: (board: Board) => T): Promise<T> {
    return this.#withProblems(async () => {
      if (!existsSync(this.folder)) {
        // Only a first task makes the folder.
        const empty = new Board([], [], Date.now());
        const result = rule(empty);
        if (empty.changes.length === 0) return result;
      }
      return withLock(this.folder, async (staging) => {
        const board = await readBoard(this.folder);
        const result = rule(board);
        writeChanges(this.folder, staging, board);
        return result;
      });
    });
  }

  /** Reports the board soon, then whenever any process has changed it or a lease has ended. */
  watch(listener: (board: BoardSnapshot) => unknown, onError: (error: unknown) => void): Watch {
    let state: 'idle' | 'reading' | 'outdated' | 'disposed' = 'idle';
    let leaseTimer: NodeJS.Timeout | undefined;

    const report = async (snapshot: BoardSnapshot): Promise<void> => {
      if (state === 'disposed') return;
      clearTimeout(leaseTimer);
      leaseTimer = setTimeout(refresh, msUntilNextExpiry(snapshot)).unref();
      await listener(snapshot);
    };
    const finish = (): void => {
      if (state === 'disposed') return;
      const again = state === 'outdated';
      state = 'idle';
      if (again) refresh();
    };
    const refresh = (): void => {
      if (state === 'reading') state = 'outdated';
      if (state !== 'idle') return;
      state = 'reading';
      void this.read().then(report).catch(onError).finally(finish);
    };

    const files = watchFolder(this.folder, refresh);
    return {
      dispose() {
        state = 'disposed';
        clearTimeout(leaseTimer);
        files.dispose();
      },
    };
  }

  async #withProblems<T>(act: () => Promise<T>): Promise<T> {
    try {
      return await act();
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
      throw new Problem(
        'board-unusable',
        `The board in ${this.folder} cannot be used (${error.message}).`,
        'Check that it is a folder, that you may write to it, and that the disk has room.',
      );
    }
  }
}

function msUntilNextExpiry({ tasks }: BoardSnapshot): number {
  const now = Date.now();
  return tasks.reduce(
    (soonest, { leaseExpiresAt: end }) =>
      end ? Math.min(soonest, Date.parse(end) - now) : soonest,
    LONGEST_WAIT_MS,
  );
}
