import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findRunner } from '../../src/protocol/connect';
import { note, useBuiltProject, waitFor, type Project } from '../support/project';
import { percentile, reportLimit, timed } from './results';

const FLOOD = String.raw`yes "$(printf '\033[32mcompiled\033[0m src/some/module.ts, and then a few more words')"`;
const KEYS = 500;

const many = (count: number, run: string) =>
  Array.from({ length: count }, (_, i) => ({ id: `flood${i}`, run }));

/** Returns a function that types keys one by one, and gives the 99th percentile of their echo. */
async function typist(project: Project, task: string) {
  const client = (await findRunner({
    checkout: project.path,
    commonDir: join(project.path, '.git'),
  }))!;
  onTestFinished(() => client.close());
  let echoed: () => void = () => undefined;
  const viewer = {
    write: (data: string) => (data.includes('x') ? echoed() : undefined),
    ended: () => undefined,
  };
  const terminal = await client.attach({ workflow: 'flow', task, columns: 100, rows: 30 }, viewer);
  const press = () =>
    new Promise<void>((resolve) => {
      echoed = resolve;
      terminal.input('x');
    });
  return async () => {
    const times: number[] = [];
    for (let i = 0; i < KEYS; i++) times.push(await timed(press));
    return percentile(times, 0.99);
  };
}

test('key echo while other tasks flood their terminals', async () => {
  const floods = many(8, `${waitFor('go')}; ${note('flooding')}; ${FLOOD}`);
  const keys = { id: 'keys', run: `stty raw -echo; ${note()}; cat` };
  const project = useBuiltProject({ maxConcurrency: 0, tasks: [keys, ...floods] });
  await project.run(0, '--detach');
  await project.noted('keys');
  const type = await typist(project, 'keys');
  const idle = await type();
  project.open('go');
  await expect.poll(() => project.notes()).toHaveLength(1 + floods.length);

  const what = 'Key echo while 8 tasks flood their terminals, 99th percentile';
  reportLimit({ what, value: await type() }, 20, { what: 'idle', value: idle });
});

test('the runner’s memory after a gigabyte of output', async () => {
  const [terminals, rounds] = [16, 4];
  const round = `${FLOOD} | head -c ${2 ** 30 / terminals / rounds}; ${note('$round')}`;
  const run = `for round in $(seq ${rounds}); do ${round}; done; sleep 3600`;
  const project = useBuiltProject({ maxConcurrency: 0, tasks: many(terminals, run) });
  await project.run(0, '--detach');
  const pid = String(await project.runnerPid());
  const megabytesAfter = async (round: number) => {
    await expect
      .poll(() => project.notes().filter((it) => it === `${round}`))
      .toHaveLength(terminals);
    return Number(execFileSync('ps', ['-o', 'rss=', '-p', pid], { encoding: 'utf8' })) / 1024;
  };

  const early = { what: 'after 256 MB', value: await megabytesAfter(1), unit: 'MB' } as const;
  const what = 'Runner memory, 16 live terminals, after 1 GB of output';
  reportLimit({ what, value: await megabytesAfter(rounds), unit: 'MB' }, 200, early);
});
