import { expect, test } from 'vitest';
import { forkServerOf } from '../../support/fork-server';
import { isAlive, note, statesOf, useProject, waitFor, writer } from '../../support/project';

/** A run whose result is being read by a filter of the user's, which notes who started its git. */
async function whileGitRuns() {
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'])] }).withRunnerProcess();
  project.commit({ '.gitattributes': 'a.txt filter=slow\n' });
  const filter = `${note('filter $(ps -o ppid= -p $PPID)')}; ${waitFor('go')}; cat`;
  project.git('config', 'filter.slow.clean', filter.replaceAll('$NOTES', project.notesFolder));
  const server = forkServerOf(await project.runnerPid());
  const running = project.plait('run', 'flow', '--json');
  await expect
    .poll(() => project.notes().join('\n'))
    .toMatch(new RegExp(`filter +${server}$`, 'm'));
  return { project, server, running };
}

test('when the fork server is killed, its git calls fail, and the runner starts git itself', async () => {
  const { project, server, running } = await whileGitRuns();
  process.kill(server, 'SIGKILL');
  const { code, stdout } = await running;
  expect(code).toBe(1);
  expect(stdout).toContain('The process that starts git was ended.');

  project.open('go');
  expect(statesOf(await project.run())).toEqual({ a: 'accepted', b: 'accepted' });
  expect(project.notes().filter((line) => line === 'a')).toEqual(['a']);
});

test('the fork server ends with its runner', async () => {
  const { project, server, running } = await whileGitRuns();
  await project.killRunner();
  await expect.poll(() => isAlive(server)).toBe(false);
  project.open('go');
  await running;
});
