// Records a run of this version in test/fixtures/runs/<version>, for every later version to open.
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { VERSION } from '../src/common/version';
import type { Origin, RunEvent } from '../src/engine/events';
import type { RunStatus } from '../src/protocol/status';
import { Journal } from '../src/runner/storage/journal';
import { build } from './tools/bundles';
import { commitAsNewRepository, writeFiles } from './tools/new-repository';
import { distFolder, projectRoot } from './tools/paths';
import { say, writeFile } from './tools/replies';
import { startScriptedAgents, type Script } from './tools/scripted-agents';

const FIXTURE = join(projectRoot, 'test', 'fixtures', 'runs', VERSION);

const WORKFLOW = `
defaults: { agent: claude, mode: acceptEdits }
mergeConflictAgent: false
finalCheck: test -f wall.txt
tasks:
  - { id: red, run: echo red > colour.txt }
  - { id: blue, run: echo blue > colour.txt }
  - id: paint
    dependencies: [red, blue]
    prompt: Paint the wall.
    outputs: [wall.txt]
    check: cmp colour.txt wall.txt
  - { id: dropped, run: echo half > dropped.txt; exit 1 }
  - { id: sign, dependencies: [paint], run: echo signed > sign.txt, review: true }
`;

const painter: Script = ({ turn, latest }) => {
  if (turn === 0) return writeFile('wall.txt', 'green\n');
  return latest.includes('not accepted') ? writeFile('wall.txt', 'purple\n') : say('Painted.');
};

/** Takes the run up to its last review, through a conflict, a repair, a skip and a sync. */
async function record(root: string, env: Record<string, string>): Promise<void> {
  const cwd = join(root, 'project');
  const git = (...args: string[]): Promise<unknown> =>
    promisify(execFile)('git', args, { cwd, env });
  const plait = (...args: string[]): Promise<string> =>
    new Promise((resolve) => {
      const command = [join(distFolder, 'cli.js'), ...args, '--json'];
      execFile(process.execPath, command, { cwd, env }, (_, stdout) => resolve(stdout));
    });
  commitAsNewRepository(cwd, env);
  const { tasks } = JSON.parse(await plait('run', 'flow')) as RunStatus;
  const conflict = tasks.find(({ reason }) => reason === 'conflict')?.worktree;
  if (conflict) await writeFiles(conflict, { 'colour.txt': 'purple\n' });
  await plait('finish', 'flow', 'paint');
  await plait('skip', 'flow', 'dropped');
  await git('commit', '--allow-empty', '--message=Move on');
  const status = await plait('sync', 'flow');
  await plait('shutdown');
  if (!status.includes('"review"')) throw new Error(`The run did not reach its review: ${status}`);

  const anonymous = (text: string): string => text.replaceAll(root, '/fixture');
  const style = { ...(await resolveConfig(FIXTURE)), parser: 'json' };
  await writeFiles(FIXTURE, { 'status.json': await format(anonymous(status), style) });
  await git(
    'bundle',
    'create',
    join(FIXTURE, 'repository.bundle'),
    '--branches',
    '--glob=refs/plait',
  );
  writeJournal(
    anonymous(await readFile(join(cwd, '.git/plait/runs/flow/1/journal.jsonl'), 'utf8')),
  );
}

/** Line by line, since the checksums change with the paths. */
function writeJournal(text: string): void {
  const file = join(FIXTURE, 'journal.jsonl');
  type Entry = { origin?: Origin; at: number; events: RunEvent[] };
  for (const line of text.trimEnd().split('\n')) {
    const { origin, at, events } = JSON.parse(line) as Entry;
    if (origin) Journal.create(file, origin, events);
    else Journal.open(file)?.journal.append(events, at);
  }
}

async function main(): Promise<void> {
  await build();
  const root = await realpath(await mkdtemp(join(tmpdir(), 'plait-fixture-')));
  const [home, project] = [join(root, 'home'), join(root, 'project')];
  await mkdir(home);
  await writeFiles(project, { '.plait/workflows/flow.yaml': WORKFLOW.trimStart() });
  const agents = await startScriptedAgents({ home, trusted: [project], script: painter });
  try {
    await record(root, { ...agents.env, PLAIT_HOME: join(root, 'data') });
  } finally {
    await agents.close();
    await rm(root, { recursive: true, force: true });
  }
}

void main();
