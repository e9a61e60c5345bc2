import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, note, statesOf, taskIn, useProject, type Project } from '../../support/project';

/** Starts the runner without root's right to read everything. Its tasks inherit that. */
function obeyPermissions(project: Project) {
  const asRoot = ['setpriv', '--bounding-set=-dac_override,-dac_read_search', '--inh-caps=-all'];
  const command = [...(process.getuid?.() === 0 ? asRoot : []), process.execPath, CLI, 'doctor'];
  execFileSync(command[0]!, command.slice(1), { cwd: project.path, env: project.env });
  onTestFinished(() => void execFileSync('chmod', ['-R', 'u+rwX', project.root]));
}

const FILES = { 'src/a': 'a\n', file: 'f\n', '.gitignore': 'cache/\ndata/*\n' };

test('what git cannot commit fails the task, and nothing is lost once it is mended', async () => {
  const cases = {
    names: {
      run: 'mkdir git~1 .GIT; touch git~1/f .GIT/x; ln -s file .gitmodules',
      named: 'allow .GIT/x, .gitmodules, git~1/f.',
      mend: 'mv git~1 short; rm -r .GIT .gitmodules',
    },
    fixture: {
      run: 'mkdir -p x/y/.git; touch x/y/.git/HEAD',
      named: 'allow x/y/.git.',
      mend: 'mv x/y/.git x/y/git',
    },
    closed: {
      run: 'mkdir new; touch new/f own src/b; chmod 0 new own src file',
      named: 'read file, new/, own, src/.',
      mend: 'chmod -R u+rwX .',
    },
  };
  const tasks = Object.entries(cases).map(([id, { run }]) => ({
    id,
    run: `${note()}; touch ${id}; ${run}`,
  }));
  const project = useProject({ tasks }, FILES).withRunnerProcess();
  obeyPermissions(project);

  const failed = await project.run(1);
  await project.plait('clean');

  for (const [id, { named, mend }] of Object.entries(cases)) {
    const { reason, message, worktree } = taskIn(failed, id);
    expect([reason, message]).toEqual(['workspace', expect.stringContaining(named)]);
    execFileSync('sh', ['-c', mend], { cwd: worktree! });
  }
  expect(Object.keys(project.integrated(await project.run()))).toEqual(
    '.gitignore closed file fixture names new/f own short/f src/a src/b x/y/git/HEAD'.split(' '),
  );
  expect(project.newNotes()).toEqual(['closed', 'fixture', 'names']);
});

test('an idle worktree that holds such a path is neither reused nor removed', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: note('$PWD') }] }, FILES);
  await project.run();
  const [idle] = project.newNotes();
  project.at(idle!).write({ 'git~1/f': 'mine\n' });

  await project.run(0, '--fresh');
  await project.plait('clean');

  expect(project.newNotes()).not.toContain(idle);
  expect(existsSync(join(idle!, 'git~1/f'))).toBe(true);
});

test('what is ignored, or from setup or a check, or has no content, fails nothing', async () => {
  const close = (path: string) => `mkdir -p ${path}; touch ${path}/f; chmod 0 ${path}`;
  const task = {
    id: 'a',
    run: `${close('cache/deep')}; ${close('data')}; rm file; mkfifo file pipe; touch a`,
    check: `${close('by-check')}; chmod 0 a; touch git~1`,
    review: true,
  };
  const workspace = { setup: close('by-setup'), keep: ['cache'] };
  const project = useProject({ workspace, tasks: [task] }, FILES).withRunnerProcess();
  obeyPermissions(project);

  expect(statesOf(await project.run(3))).toEqual({ a: 'review/requested' });

  const done = await project.decide(0, 'accept', 'a');
  expect(Object.keys(project.integrated(done))).toEqual(['.gitignore', 'a', 'src/a']);
  expect(taskIn(done, 'a').warnings).toEqual([]);
});
