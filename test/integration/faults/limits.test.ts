import { expect, test } from 'vitest';
import { statesOf, useBuiltProject, type Project } from '../../support/project';

const MIB = 1024 * 1024;
const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');
const tasks = (count: number, fields: (i: number) => string) =>
  `tasks:\n${lines(count, (i) => `- {id: t${i}, ${fields(i)}}`)}`;

/** The command, and any runner that it starts, get a heap of 512 MiB. */
function capped(project: Project, ...args: string[]) {
  const { child, done } = project.start(args, {
    env: { NODE_OPTIONS: '--max-old-space-size=512' },
  });
  const timer = setTimeout(() => child.kill(), 60_000);
  return done.finally(() => clearTimeout(timer));
}

test('past a limit, the refusal names it and no run begins', async () => {
  const project = useBuiltProject();
  project.write({
    '.plait/workflows/most.md': 'x '.repeat(MIB / 2),
    '.plait/workflows/more.md': 'x'.repeat(MIB + 1),
  });
  const aliases = lines(30, (i) => `x-${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  const refusals = {
    'at most 8 MiB': `${tasks(1, () => 'run: x')}#${'x'.repeat(8 * MIB)}`,
    'at most 10,000 tasks': tasks(10_001, () => 'run: x'),
    'A prompt may have at most 1 MiB': tasks(1, () => 'promptFile: more.md'),
    'at most 64 MiB together': tasks(1000, () => 'promptFile: most.md'),
    'Aliases may expand': `x-0: &a0 x\n${aliases}${tasks(1, () => 'run: x')}`,
    'at most 1,000,000 keys and values': `metadata: [${'{},1,'.repeat(MIB)}]`,
    'at most 100 levels': `tasks: ${'['.repeat(MIB)}`,
  };
  for (const [limit, text] of Object.entries(refusals)) {
    project.write({ '.plait/workflows/flow.yaml': text });
    const { code, stdout, stderr } = await capped(project, 'run', 'flow');
    expect({ code, said: stdout + stderr }).toEqual({
      code: 2,
      said: expect.stringContaining(limit),
    });
  }
  expect((await project.refusal(1, 'wait', 'flow')).code).toBe('no-run');
});

test('a workflow at the limits runs, and a flood of output is capped', async () => {
  const project = useBuiltProject();
  const flood = `echo first; head -c ${12 * MIB} /dev/zero | tr '\\0' x | fold; echo; echo last`;
  const run = (i: number) => JSON.stringify(i === 0 ? flood : `true ${'x'.repeat(770)}`);
  const text = tasks(10_000, (i) => `run: ${run(i)}${i > 0 ? `, needs: t${i - 1}` : ''}`);
  project.write({ '.plait/workflows/flow.yaml': text.padEnd(8 * MIB, '#') });

  const { code, stdout } = await capped(project, 'run', 'flow', '--task', 't0', '--json');

  expect(code).toBe(0);
  expect(statesOf(JSON.parse(stdout))).toMatchObject({
    t0: 'accepted',
    t9999: 'waiting/not-selected',
  });
  const log = (await capped(project, 'logs', 'flow', 't0')).stdout;
  expect(log.length).toBeLessThanOrEqual(4 * MIB);
  for (const part of ['\nfirst\n', 'left out the middle', '\nlast\n'])
    expect(log.includes(part), part).toBe(true);
});

test('a board refuses a task over 1 MiB, and such a file hides no other', async () => {
  const project = useBuiltProject();
  const task = (id: number, description: string) =>
    JSON.stringify({ id, subject: `Task ${id}`, description, status: 'pending', blockedBy: [] });
  project.write({
    '.tasks/task_1.json': task(1, 'x'.repeat(MIB)),
    '.tasks/task_2.json': task(2, 'x'.repeat(MIB - 4096)),
  });

  const { stdout, stderr } = await capped(project, 'board', 'list');

  expect(stdout).toContain('Task 2');
  expect(stderr).toMatch(/task_1\.json.*1 MiB/);
});
