import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { useBoard } from '../../support/scratch-board';

test('16 processes, 6 of them killed, complete every task once and repeat no id', async () => {
  const { root, store } = useBoard();
  const [program, logFile] = [join(root, 'worker.cjs'), join(root, 'log')];
  await build({
    absWorkingDir: projectRoot,
    entryPoints: ['test/integration/board/worker.ts'],
    outfile: program,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
  });
  writeFileSync(logFile, '');
  const logged = (event: string, owner = '') =>
    Array.from(
      readFileSync(logFile, 'utf8').matchAll(new RegExp(`^${event} (\\d+) ${owner}`, 'gm')),
      ([, id]) => Number(id),
    ).sort((a, b) => a - b);
  const start = (owner: string) => {
    const args = [program, store.folder, logFile, owner];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    return { owner, child, exit: once(child, 'exit') };
  };
  const crowd = (kind: string, length: number) =>
    Array.from({ length }, (_, n) => start(`${kind}${n}`));

  // While this is held, no survivor sees a finished board and leaves early.
  const gate = await store.create({ subject: 'Gate' });
  await store.claim({ owner: 'test' });
  const [survivors, lockers, writers] = [
    crowd('survivor', 10),
    crowd('locker', 3),
    crowd('writer', 3),
  ];
  await Promise.all(
    writers.map(async ({ owner, child }) => {
      await expect.poll(() => logged('claimed', owner), { timeout: 150_000 }).not.toEqual([]);
      child.kill('SIGKILL');
    }),
  );
  for (const { exit } of [...lockers, ...writers]) expect(await exit).toEqual([null, 'SIGKILL']);
  await store.complete(gate.id);
  for (const { exit } of survivors) expect(await exit).toEqual([0, null]);

  const { tasks, problems } = await store.read();
  const ids = tasks.slice(1).map(({ id }) => id);
  expect(problems).toEqual([]);
  expect(ids.length).toBeGreaterThanOrEqual(64);
  expect(logged('created')).toEqual(ids);
  expect(logged('claimed', 'survivor')).toEqual(ids);
  expect(logged('completed')).toEqual(ids);
  expect(logged('unblocked')).toEqual(logged('blocked'));
  expect(logged('blocked')).not.toEqual([]);
  expect(readdirSync(store.folder)).toHaveLength(tasks.length + 2);
  expect(readdirSync(join(store.folder, '.plait-lock'))).toEqual([]);
});
