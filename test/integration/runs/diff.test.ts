import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, taskIn, useProject, type Project } from '../../support/project';

const MB = 1e6;
const peakMemory = (status: string) => Number(/^VmHWM:\s+(\d+) kB/m.exec(status)![1]) * 1024;

/** The size of what the built CLI prints, and the most memory that it had. */
async function measure(project: Project, ...args: string[]) {
  const scratch = project.at(project.root);
  scratch.write({
    'peak.cjs': `const fs = require('node:fs');
      process.on('exit', () => fs.writeFileSync(__dirname + '/peak', fs.readFileSync('/proc/self/status')));`,
  });
  const child = spawn(
    process.execPath,
    ['--require', join(scratch.path, 'peak.cjs'), CLI, ...args],
    {
      cwd: project.path,
      env: project.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  let bytes = 0;
  child.stdout.on('data', (chunk: Buffer) => (bytes += chunk.length));
  expect(await once(child, 'close')).toEqual([0, null]);
  return { bytes, memory: peakMemory(scratch.read('peak')) };
}

test('a diff is exact in a pipe and in JSON, and harmless on a terminal', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'cp "$NOTES"/*.txt .' }] });
  // Long enough for the pieces to end inside characters and line ends.
  const text = '世😀"\\\r\n'.repeat(30_000);
  const latin1 = Buffer.from('caf\xe9 \x1b]0;title\x07\n', 'latin1');
  project.at(project.notesFolder).write({ '世界.txt': text, 'latin1.txt': latin1 });
  const { baseline, commit } = taskIn(await project.run(), 'a');
  const options = { cwd: project.path, env: project.env };
  const expected = execFileSync(
    'git',
    ['-c', 'core.quotePath=false', 'diff-tree', '-p', baseline!, commit!],
    options,
  );

  const piped = spawn(process.execPath, [CLI, 'diff', 'flow', 'a'], options);
  expect(Buffer.concat(await piped.stdout.toArray()).equals(expected)).toBe(true);
  expect(expected.includes(latin1)).toBe(true);

  const files = ['latin1.txt', '世界.txt'].map((path) => ({
    status: 'added',
    path,
    oldPath: null,
    binary: false,
    insertions: path === 'latin1.txt' ? 1 : 30_000,
    deletions: 0,
    before: null,
    after: {
      mode: '100644',
      object: project.git('rev-parse', `${commit}:${path}`),
      size: path === 'latin1.txt' ? latin1.length : Buffer.byteLength(text),
    },
  }));
  const document = {
    from: baseline,
    to: commit,
    files,
    resolutions: [],
    patch: expected.toString(),
  };
  expect((await project.plait('diff', 'flow', 'a', '--json')).stdout).toBe(
    `${JSON.stringify(document, null, 2)}\n`,
  );

  const terminal = project.inTerminal('diff', 'flow', 'a');
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toContain('+caf\uFFFD \uFFFD]0;title\uFFFD\r\n');
  expect(terminal.text()).not.toContain('\\\uFFFD');
});

test('an empty diff is an empty patch, and a failure of git is the only JSON document', async () => {
  const project = useProject({
    tasks: [
      { id: 'none', run: 'true' },
      { id: 'a', run: 'echo a > a.txt' },
    ],
  });
  const { commit } = taskIn(await project.run(), 'a');
  expect(await project.json(0, 'diff', 'flow', 'none')).toMatchObject({ files: [], patch: '' });

  const blob = project.git('rev-parse', `${commit}:a.txt`);
  project.write({ [`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`]: null });
  expect(await project.refusal(1, 'diff', 'flow', 'a')).toMatchObject({
    code: 'git-failed',
    message: expect.stringContaining(blob),
  });
});

test('the diff of a 150 MB file fills neither the runner nor the command line', async () => {
  const run = `yes ${'x'.repeat(999)} | head -c ${150 * MB} > large.txt`;
  const project = useProject({ tasks: [{ id: 'a', run }] }).withRunnerProcess();
  await project.run();
  const status = `/proc/${await project.runnerPid()}/status`;
  const runnerBefore = peakMemory(readFileSync(status, 'utf8'));
  const { memory: usual } = await measure(project, 'status');

  for (const flags of [[], ['--json']]) {
    const { bytes, memory } = await measure(project, 'diff', 'flow', 'a', ...flags);
    expect(bytes).toBeGreaterThan(150 * MB);
    expect(memory - usual).toBeLessThan(100 * MB);
  }
  expect(peakMemory(readFileSync(status, 'utf8')) - runnerBefore).toBeLessThan(30 * MB);
});
