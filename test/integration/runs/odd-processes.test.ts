import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, note, taskIn, useProject, waitFor, writer } from '../../support/project';

const WHERE = { tasks: [{ id: 'a', run: note('$PWD') }] };

test('a daemon that hides in every way is ended with its task', async () => {
  const detach = `fork and exit; setsid; fork and exit; chdir "/"; POSIX::close($_) for 0..255`;
  const announce = `open F, ">$pid"; print F "$$\\n"; close F; sleep 600`;
  const daemon = (start: string, title: string) =>
    `${start} perl -MPOSIX -e '$pid = shift; ${detach}; ${title}; ${announce}' "$NOTES/$PLAIT_TASK"
    until test -s "$NOTES/$PLAIT_TASK"; do sleep 0.01; done; ${note('$(cat "$NOTES/$PLAIT_TASK")')}`;
  const project = useProject({
    tasks: [
      { id: 'titled', run: daemon(`trap '' HUP;`, '$0 = "daemon " x 9999') },
      { id: 'bare', run: daemon(`trap '' HUP; env -i`, '') },
    ],
  });
  await project.run();
  const left = project.notes().map(Number).filter(isAlive);
  for (const pid of left) process.kill(pid);
  expect([project.notes().length, left]).toEqual([2, []]);
});

test('a worktree that a person’s program uses is neither reused nor removed', async () => {
  const project = useProject(WHERE);
  const next = async () => (await project.run(0, '--fresh'), project.newNotes()[0]!);
  const first = await next();
  const shell = spawn('sleep', ['600'], { cwd: first });
  onTestFinished(() => void shell.kill());
  const second = await next();
  const file = openSync(join(second, 'README.md'), 'r');
  const editor = spawn('sleep', ['600'], { cwd: '/', stdio: [file, 'ignore', 'ignore'] });
  onTestFinished(() => void editor.kill());
  closeSync(file);

  await project.plait('shutdown');
  const third = await next();
  expect(new Set([first, second, third]).size).toBe(3);
  expect(await project.json(0, 'clean')).toMatchObject({ worktrees: [third] });
  expect([shell.pid!, editor.pid!].map(isAlive)).toEqual([true, true]);

  shell.kill();
  await once(shell, 'exit');
  expect(await next()).toBe(first);
});

test('what a program writes just after a result was read is saved, and reaches no later task', async () => {
  const project = useProject({
    tasks: [
      { id: 'a', run: `${note('$PWD')}; ${note()}; ${waitFor('go')}; echo > a.txt` },
      writer('b', ['a'], { check: 'test ! -e late.txt' }),
    ],
  });
  await project.json(0, 'run', 'flow', '--detach');
  await project.noted('a');
  const { branch } = taskIn(await project.status(), 'a');
  const ref = join(project.path, '.git/refs/heads', branch!);
  const script = `read was < "$0"; echo; while read now < "$0"; [ $now = $was ]; do :; done; echo late > late.txt`;
  const program = spawn('sh', ['-c', script, ref], { cwd: project.notes()[0] });
  onTestFinished(() => void program.kill());
  const exit = once(program, 'exit');
  await once(program.stdout, 'data');

  project.open('go');

  expect(project.integrated(await project.json(0, 'wait', 'flow'))).not.toHaveProperty([
    'late.txt',
  ]);
  await exit;
  await project.json(0, 'clean');
  const snapshot = project.git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots');
  expect(project.filesAt(snapshot)['late.txt']).toBe('late\n');
});

test('an idle worktree with a name that every repository had is saved and replaced', async () => {
  const project = useProject(WHERE);
  await project.run();
  await project.plait('shutdown');
  const made = project.newNotes()[0]!;
  const old = join(dirname(made), 'plait-1');
  project.git('worktree', 'move', '--force', '--force', made, old);
  project.at(old).write({ 'idea.txt': 'An idea\n' });

  await project.run(0, '--fresh');
  expect(basename(project.notes()[0]!)).toMatch(/^plait-\w{8}-\d$/);
  expect(existsSync(old)).toBe(false);
  expect(project.git('log', '--patch', '--glob=refs/plait/snapshots')).toContain('An idea');
});
