import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { note, useBuiltProject, waitFor } from '../support/project';
import { reportLimit } from './results';
import { FLOOD, typist } from './typist';

const many = (count: number, run: string) =>
  Array.from({ length: count }, (_, i) => ({ id: `flood${i}`, run }));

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
