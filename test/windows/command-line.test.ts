import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { GitFolder } from '../support/git-repository';
import { newFolder, toWindows, windowsNode, wine } from './wine';

const fromWindows = (text: string) =>
  text.replace(/C:[\\/].*/, (path) => wine.drive + path.slice(2).replaceAll('\\', '/'));

/** Runs git for `inside/git-bridge.ts`, and answers with paths as git for Windows spells them. */
async function serveGit(own: Record<string, string>) {
  const server = createServer((socket) => {
    createInterface({ input: socket }).once('line', (line) => {
      const { args, input, cwd, env } = JSON.parse(line);
      const variables = Object.entries<string>(env)
        .filter(([name]) => name.startsWith('GIT_'))
        .map(([name, value]) => [name, fromWindows(value)]);
      const { status, stdout, stderr } = spawnSync('git', args.map(fromWindows), {
        cwd: fromWindows(cwd),
        env: { ...own, ...Object.fromEntries(variables) },
        input: Buffer.from(input, 'latin1'),
      });
      const text = (bytes: Buffer) => bytes.toString('latin1').replaceAll(wine.drive, 'C:');
      socket.end(JSON.stringify({ code: status, stdout: text(stdout), stderr: text(stderr) }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

async function useProject(workflow: string) {
  const home = newFolder();
  const project = new GitFolder(newFolder('R&D (1) Zoë'), { PATH: process.env.PATH!, HOME: home });
  project.at(home).write({ '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
  project.git('init', '--quiet', '--initial-branch=main');
  project.commit({ '.plait/workflows/flow.yaml': workflow });
  const env = {
    NODE_OPTIONS: '--require C:/plait/git-bridge.js',
    BRIDGE_PORT: String(await serveGit(project.env)),
    PLAIT_HOME: toWindows(join(home, 'data')),
    PLAIT_KEEP_AWAKE: '0',
  };
  const plait = (...args: string[]) =>
    windowsNode(['C:\\plait\\cli.js', ...args], { cwd: project.path, env });
  return { project, plait };
}

const WORKFLOW = 'tasks:\r\n  - id: first\r\n    run: echo one\r\n';

test('validate accepts a workflow, and points at a mistake', async () => {
  const { project, plait } = await useProject(WORKFLOW);
  expect(await plait('validate', 'flow')).toMatchObject({ code: 0 });

  project.write({ '.plait/workflows/flow.yaml': `${WORKFLOW}    dependsOn: [absent]\r\n` });
  expect(await plait('validate', 'flow')).toEqual({
    code: 2,
    output: expect.stringMatching(/flow\.yaml:4:\d+.*absent/),
  });
});

test('a runner starts, answers over its named pipe, and shuts down', async () => {
  const { project, plait } = await useProject(WORKFLOW);
  const address = '.git/plait/runner.json';

  expect(await plait('run', 'flow', '--dry-run')).toEqual({
    code: 0,
    output: expect.stringContaining('first'),
  });
  expect(JSON.parse(project.read(address))).toMatchObject({
    socket: expect.stringMatching(/^\\\\\.\\pipe\\plait-/),
    commonDir: toWindows(join(project.path, '.git')),
  });

  expect(await plait('shutdown')).toMatchObject({ code: 0 });
  expect(existsSync(join(project.path, address))).toBe(false);
});
