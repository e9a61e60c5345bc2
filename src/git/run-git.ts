import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { currentEnvironment, type Environment } from '../common/environment';
import { errorCode, explain, Problem } from '../common/problem';
import { cancellably, type GitCall } from './cancel';
import { launchChild, type Input, type Launcher } from './launch';
import { LIST_HOOKS, needsHookNames, NO_HOOKS, withoutNamedHooks } from './no-hooks';

/** What a hook, an alias or `rebase --exec` exports to tie git to one repository and one command. */
const INHERITED = new RegExp(
  `^GIT_(${[
    'DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|PREFIX|INTERNAL_SUPER_PREFIX|NAMESPACE',
    'OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE',
    'CONFIG|CONFIG_PARAMETERS|ATTR_SOURCE|DIFF_OPTS|EXTERNAL_DIFF|REFLOG_ACTION',
    '\\w+_PATHSPECS|(AUTHOR|COMMITTER)_DATE',
  ].join('|')})$`,
  'i',
);

/** `env` without the variables that would aim git at anything but the folder it runs in. */
export function withoutInheritedGit(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !INHERITED.test(name)));
}

/** For git as the user has it set up, but with nobody to answer a prompt. */
export function userEnvironment(env: Environment): Environment {
  return { ...withoutInheritedGit(env), GIT_TERMINAL_PROMPT: '0' };
}

/** The environment of Plait's own git calls: no prompts, no optional writes, English messages. */
function plumbingEnvironment(): Environment {
  return {
    ...withoutInheritedGit(currentEnvironment()),
    GIT_LITERAL_PATHSPECS: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'never',
    LANGUAGE: 'en',
  };
}

/** Settings under which Plait's own git calls do the same on every machine. */
const PLUMBING_CONFIG: readonly string[] = [
  ...NO_HOOKS,
  'core.fsmonitor=false',
  'core.untrackedCache=false',
  'core.splitIndex=false',
  'core.ignoreStat=false',
  'core.sparseCheckout=false',
  'core.safecrlf=false',
  'core.longpaths=true',
  // The user's own git may hold a ref for a moment.
  'core.filesRefLockTimeout=3000',
  'core.packedRefsTimeout=3000',
  // The journal names commits, so they must outlast a power cut as it does.
  'core.fsync=loose-object',
  'core.fsyncMethod=batch',
  'gc.auto=0',
  'maintenance.auto=false',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
  'submodule.recurse=false',
];

/** Where git runs: a folder, or a folder with variables that name its git directory or index. */
export type GitDirectory = string | { folder: string; env: Environment };

interface GitOptions {
  input?: Input;
  env?: Environment;
  /** Exit codes besides 0 that are an answer, not a failure. */
  answers?: readonly number[];
}

interface GitOutput {
  code: number;
  stdout: Buffer;
  stderr: string;
}

const CONFIG_ARGUMENTS = PLUMBING_CONFIG.flatMap((setting) => ['-c', setting]);

/** Windows looks for a bare name in the working folder first, where a task may have put a `git.exe`. */
const GIT =
  (process.platform === 'win32' ? (process.env.PATH ?? '').split(delimiter) : [])
    .map((folder) => join(folder, 'git.exe'))
    .find((file) => isAbsolute(file) && existsSync(file)) ?? 'git';

let launcher = launchChild;

export function launchGitWith(another: Launcher): void {
  launcher = another;
}

/** As last asked, which every process does before it changes a repository. */
let version = '0.0';

export async function gitVersion(): Promise<string> {
  const { stdout } = await runOnce(process.cwd(), ['version'], {});
  version = /\d+(\.\d+)+/.exec(stdout.toString())?.[0] ?? '0.0';
  return version;
}

/** Runs git without hooks or prompts. An unexpected exit code is a `Problem` in git's own words. */
export async function runGit(
  place: GitDirectory,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitOutput> {
  if (!needsHookNames(version)) return runOnce(place, args, options);
  // If git cannot read its config, the command itself will say so.
  const hooks = await runOnce(place, LIST_HOOKS, { ...options, input: '', answers: [1, 128] });
  const off = withoutNamedHooks(hooks.stdout.toString());
  return runOnce(place, [...off.args, ...args], {
    ...options,
    env: { ...options.env, ...off.env },
  });
}

function runOnce(
  place: GitDirectory,
  args: readonly string[],
  options: GitOptions,
): Promise<GitOutput> {
  const { folder, env } = typeof place === 'string' ? { folder: place, env: {} } : place;
  return cancellably(
    commandOf(args),
    { ...plumbingEnvironment(), ...env, ...options.env },
    (call) => spawnGit(folder, args, options, call),
  );
}

async function spawnGit(
  cwd: string,
  args: readonly string[],
  { input, answers }: GitOptions,
  call: GitCall,
): Promise<GitOutput> {
  const { code, signal, stdout, stderr } = await launcher(
    { file: GIT, args: [...CONFIG_ARGUMENTS, ...args], cwd, env: call.env, input },
    (pid) => call.started(pid),
  ).catch((error: unknown) => {
    throw cannotStart(cwd, args, error);
  });
  if (code === 0 || (code !== null && answers?.includes(code))) return { code, stdout, stderr };
  throw gitFailed(args, stderr || `it ended with ${code ?? String(signal)}.`);
}

/** Git's output without its last line break. */
export async function git(
  place: GitDirectory,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return (await runGit(place, args, options)).stdout.toString().replace(/\n$/, '');
}

/** The lines that git prints, or with `-z` its NUL-terminated records. */
export async function gitList(
  place: GitDirectory,
  args: readonly string[],
  options?: GitOptions & { encoding?: BufferEncoding },
): Promise<string[]> {
  const { stdout } = await runGit(place, args, options);
  const records = stdout.toString(options?.encoding).split(args.includes('-z') ? '\0' : '\n');
  return records.filter((record) => record !== '');
}

/** For commands that answer yes with exit code 0 and no with 1. */
export async function gitAgrees(place: GitDirectory, args: readonly string[]): Promise<boolean> {
  return (await runGit(place, args, { answers: [1] })).code === 0;
}

/** Where git has this file of a checkout's git directory. */
export function gitPath(checkout: string, name: string): Promise<string> {
  return git(checkout, ['rev-parse', '--path-format=absolute', '--git-path', name]);
}

export function nulTerminated(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join('');
}

export function commandOf(args: readonly string[]): string {
  return args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
}

export function gitFailed(args: readonly string[], words: string): Problem {
  return new Problem(
    'git-failed',
    `git ${commandOf(args)} failed: ${words}`,
    'Fix what git reports, then try again.',
  );
}

function gitMissing(): Problem {
  return new Problem(
    'git-missing',
    'Git was not found on the PATH.',
    'Install git 2.38 or later.',
    'invalid',
  );
}

function cannotStart(folder: string, args: readonly string[], error: unknown): Problem {
  if (errorCode(error) !== 'ENOENT') return gitFailed(args, explain(error));
  if (existsSync(folder)) return gitMissing();
  return new Problem(
    'folder-missing',
    `The folder ${folder} does not exist.`,
    'If it was moved, run the command again from its new place.',
  );
}
