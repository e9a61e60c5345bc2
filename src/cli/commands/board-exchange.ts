import { listIds } from '../../board/task';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { findRepository } from '../../git/repository';
import type { BoardExchange } from '../../protocol/replies';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { answer, type Invocation } from '../invocation';
import { openBoard, type BoardOptions } from '../open-board';
import { withRunner } from '../runner-session';
import { oneLine } from '../view/text';

export async function push(
  cli: Invocation,
  remote: string | undefined,
  options: BoardOptions,
): Promise<void> {
  const pushed = await exchange(cli, 'pushBoard', remote, options);
  const lines = listOf(pushed);
  answer(cli, options, pushed, () =>
    lines.length === 0
      ? ['Nothing to push: no result waits to land, and no task has unfinished work.']
      : [
          oneLine(`Pushed to ${pushed.remote}`),
          ...lines,
          `Commit and push the board's files too. Others then pull, and use ${plaitCommand('board', 'fetch')}.`,
        ],
  );
}

export async function fetch(
  cli: Invocation,
  remote: string | undefined,
  options: BoardOptions,
): Promise<void> {
  const fetched = await exchange(cli, 'fetchBoard', remote, options);
  const lines = listOf(fetched);
  const ways = fetched.unfinished.map(
    ({ task, commit }) =>
      `${taskCommand('restore', BOARD_WORKFLOW, task, commit.slice(0, 10))} goes on with it here.`,
  );
  answer(cli, options, fetched, () =>
    lines.length === 0
      ? [oneLine(`${fetched.remote} has nothing for the tasks on this board.`)]
      : [oneLine(`Fetched from ${fetched.remote}`), ...lines, ...ways],
  );
}

async function exchange(
  cli: Invocation,
  method: 'pushBoard' | 'fetchBoard',
  remote: string | undefined,
  options: BoardOptions,
): Promise<BoardExchange> {
  const { store, repository } = await openBoard(cli, options);
  return withRunner(cli, repository ?? (await findRepository(cli.cwd)), ({ client, caller }) =>
    client.request(method, { caller, remote, folder: store.folder }),
  );
}

function listOf({ results, unfinished }: BoardExchange): string[] {
  return Object.entries({ Results: results, 'Unfinished work': unfinished })
    .filter(([, entries]) => entries.length > 0)
    .map(([kind, entries]) => `  ${kind}: ${oneLine(listIds(entries.map(({ task }) => task)))}`);
}
