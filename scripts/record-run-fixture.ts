// Records runs of a release in test/fixtures/runs/<version>-<scenario>, for every later one to open.
// Usage: npx tsx scripts/record-run-fixture.ts <the release's dist/cli.js> [<scenario>…]
import { execFile, execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { glob } from 'tinyglobby';
import type { DoctorReport } from '../src/protocol/replies';
import type { RunStatus } from '../src/protocol/status';
import { commitAsNewRepository, writeFiles } from './tools/new-repository';
import { projectRoot } from './tools/paths';
import { say } from './tools/replies';
import {
  FIXTURE_ROOT,
  replaceRoot,
  withNewChecksums,
  type FixtureFiles,
} from './tools/run-fixture';
import { SCENARIOS, type Recording, type Scenario } from './tools/run-scenarios';
import { startScriptedAgents } from './tools/scripted-agents';

const WORK_FILES = [
  'project/**',
  'data/worktrees/**',
  'home/.claude/projects/*/*.jsonl',
  'home/.codex/sessions/**/*.jsonl',
];
const WORKTREE_RECORDS =
  'project/.git/worktrees/*/{HEAD,MERGE_HEAD,MERGE_MSG,commondir,gitdir,locked,plait-lease.json}';
const CONVERSATION_ROWS = ['user', 'assistant', 'session_meta', 'response_item'];

interface SessionRow {
  type: string;
  uuid?: string;
  parentUuid?: string | null;
  ordinal?: number;
  payload?: { role?: string; base_instructions?: unknown };
}

class ScratchRecording implements Recording {
  readonly root: string;
  readonly checkout: string;
  readonly #cli: string;
  readonly #env: Record<string, string>;

  constructor(root: string, cli: string, env: Record<string, string>) {
    this.root = root;
    this.checkout = join(root, 'project');
    this.#cli = cli;
    this.#env = { ...env, PLAIT_HOME: join(root, 'data'), NOTES: root, CLI: cli };
  }

  async git(...args: string[]): Promise<string> {
    return (await promisify(execFile)('git', args, { cwd: this.checkout, env: this.#env })).stdout;
  }

  plait<Reply = RunStatus>(code: number, ...args: string[]): Promise<Reply> {
    const options = { cwd: this.checkout, env: this.#env };
    return new Promise((resolve, reject) => {
      execFile(process.execPath, [this.#cli, ...args, '--json'], options, (error, stdout) => {
        if ((error?.code ?? 0) === code) resolve(JSON.parse(stdout) as Reply);
        else reject(new Error(`plait ${args.join(' ')} did not exit with ${code}: ${stdout}`));
      });
    });
  }

  async until(condition: (status: RunStatus) => boolean): Promise<void> {
    while (!condition(await this.plait(0, 'status', 'flow'))) await setTimeout(200);
  }
}

/** The release's status and dry run are what it makes of the journal after a restart. */
async function save(recording: ScratchRecording, fixture: string): Promise<void> {
  const { root, checkout } = recording;
  const { runner } = await recording.plait<DoctorReport>(0, 'doctor');
  process.kill(runner.pid, 'SIGKILL');
  const [journalFile = ''] = await glob('.git/plait/runs/*/1/journal.jsonl', { cwd: checkout });
  const journal = await readFile(join(checkout, journalFile), 'utf8');

  const workflow = basename(dirname(dirname(journalFile)));
  const run = workflow === 'board' ? ['board', 'run'] : ['run', workflow];
  const status = await recording.plait(0, 'status', workflow);
  const dryRun = await recording.plait(0, ...run, '--dry-run');
  await recording.plait(0, 'shutdown');

  const anonymous = (text: string): string => replaceRoot(text, root, FIXTURE_ROOT);
  const json = (value: object): string => anonymous(`${JSON.stringify(value, null, 2)}\n`);
  await writeFiles(fixture, {
    'journal.jsonl': withNewChecksums(anonymous(journal)),
    'status.json': json(status),
    'dry-run.json': json(dryRun),
    'files.json': json(await readFiles(recording)),
  });
  // Some commits are held only by a reflog.
  const commits = ['--branches', '--glob=refs/plait', '--reflog'];
  await recording.git('bundle', 'create', join(fixture, 'repository.bundle'), ...commits);
}

async function readFiles(recording: ScratchRecording): Promise<FixtureFiles> {
  const options = { cwd: recording.root, dot: true };
  const paths = [
    ...(await glob(WORK_FILES, { ...options, ignore: 'project/.git/**' })),
    ...(await glob(WORKTREE_RECORDS, options)),
  ];
  const saved: FixtureFiles = { files: {}, indexes: {} };
  for (const path of paths.sort()) {
    const file = join(recording.root, path);
    const text = await readFile(file, 'utf8');
    saved.files[path] = path.startsWith('home/') ? conversationOnly(text) : text;
    if (basename(path) !== '.git') continue;
    saved.indexes[dirname(path)] = await recording.git('-C', dirname(file), 'ls-files', '--stage');
  }
  return saved;
}

/** Most of a session's record is the agent's own instructions and a description of the machine. */
function conversationOnly(text: string): string {
  const kept: SessionRow[] = [];
  for (const line of text.trimEnd().split('\n')) {
    const row = JSON.parse(line) as SessionRow;
    if (!CONVERSATION_ROWS.includes(row.type) || row.payload?.role === 'developer') continue;
    if (line.includes('<environment_context>')) continue;
    delete row.payload?.base_instructions;
    // Claude Code links its rows, and Codex numbers them.
    if ('parentUuid' in row) row.parentUuid = kept.at(-1)?.uuid ?? null;
    if ('ordinal' in row) row.ordinal = kept.length;
    kept.push(row);
  }
  return kept.map((row) => `${JSON.stringify(row)}\n`).join('');
}

async function record(cli: string, scenario: Scenario, fixture: string): Promise<void> {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'plait-fixture-')));
  const [home, checkout] = [join(root, 'home'), join(root, 'project')];
  await mkdir(home);
  await writeFiles(checkout, { 'README.md': 'A project.\n' });
  const { script = () => say('Done.') } = scenario;
  const agents = await startScriptedAgents({ home, trusted: [checkout], script });
  const recording = new ScratchRecording(root, cli, agents.env);
  try {
    commitAsNewRepository(checkout, agents.env);
    await scenario.play(recording);
    await save(recording, fixture);
  } finally {
    await recording.plait(0, 'shutdown').finally(() => agents.close());
    await rm(root, { recursive: true, force: true });
  }
}

async function main([cli, ...names]: string[]): Promise<void> {
  if (cli === undefined) throw new Error('Name the dist/cli.js of the release to record.');
  const version = execFileSync(process.execPath, [cli, '--version'], { encoding: 'utf8' }).trim();
  for (const name of names.length > 0 ? names : Object.keys(SCENARIOS)) {
    const scenario = SCENARIOS[name];
    if (!scenario) throw new Error(`The scenarios are ${Object.keys(SCENARIOS).join(', ')}.`);
    const fixture = join(projectRoot, 'test', 'fixtures', 'runs', `${version}-${name}`);
    if (existsSync(fixture)) throw new Error(`${fixture} exists, and a fixture is never replaced.`);
    await record(resolve(cli), scenario, fixture);
    console.log(`Recorded ${fixture}`);
  }
}

void main(process.argv.slice(2));
