import { appendFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { claimTask } from '../../../src/board/claims';
import { BoardStore } from '../../../src/board/store';
import { Problem } from '../../../src/common/problem';

// One of many processes at a board. It logs each thing that the store said it had done.

const [folder = '', logFile = '', owner = ''] = process.argv.slice(2);
const store = new BoardStore(folder);
const log = (event: string, id: unknown) => appendFileSync(logFile, `${event} ${id} ${owner}\n`);
const doomed = !owner.startsWith('survivor');

async function workOnce() {
  const { id } = await store.claim({ owner, leaseMs: doomed ? 500 : undefined });
  log('claimed', id);
  // From here on it dies with a claim, and one kind with the lock too.
  if (owner.startsWith('locker')) {
    await store.change((board) => {
      claimTask(board, { id, owner });
      process.kill(process.pid, 'SIGKILL');
    });
  }
  if (doomed) for (;;) await store.update(id, { description: 'x'.repeat(200_000) });
  const { unblocked } = await store.complete(id, { owner });
  log('completed', id);
  for (const other of unblocked) log('unblocked', other);
}

async function main() {
  let blockedBy: (string | number)[] = [];
  for (let made = 0; made < 4; made++) {
    const { id, ready } = await store.create({ subject: owner, blockedBy });
    log('created', id);
    if (!ready) log('blocked', id);
    blockedBy = [...blockedBy, id].slice(-2);
  }
  while (doomed || (await store.read()).tasks.some(({ status }) => status !== 'completed')) {
    await workOnce().catch(async (error: unknown) => {
      const expected = ['nothing-ready', ...(doomed ? ['claimed', 'already-completed'] : [])];
      if (!(error instanceof Problem && expected.includes(error.code))) throw error;
      if (doomed) log('created', (await store.create({ subject: owner })).id);
      else await delay(100);
    });
  }
}

void main();
