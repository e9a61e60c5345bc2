import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { PLUMBING_CONFIG, plumbingEnvironment } from './environment';

/** Where git runs: a folder, or a folder with variables that name its git directory or index. */
export type Place = string | { folder: string; env: Environment };

interface GitOptions {
  input?: string | Buffer;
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

/** Runs git without hooks or prompts. An unexpected exit code is a `Problem` in git's own words. */
export function runGit(
  place: Place,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitOutput> {
  const { folder, env } = typeof place === 'string' ? { folder: place, env: {} } : place;
  return new Promise((resolve, reject) => {
    const child = spawn(GIT, [...CONFIG_ARGUMENTS, ...args], {
      cwd: folder,
      env: { ...plumbingEnvironment(), ...env, ...options.env },
      windowsHide: true,
    });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.on('error', (error) => reject(cannotStart(folder, error)));
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    // Git may exit before it has read its input; the exit code tells why.
    child.stdin.on('error', () => undefined).end(options.input);
    child.on('close', (code, signal) => {
      const words = Buffer.concat(stderr).toString().trim();
      if (code === 0 || (code !== null && options.answers?.includes(code))) {
        resolve({ code, stdout: Buffer.concat(stdout), stderr: words });
      } else {
        reject(gitFailed(args, words || `it ended with ${code ?? String(signal)}.`));
      }
    });
  });
}

/** Git's output without its last line break. */
export async function git(
  place: Place,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return (await runGit(place, args, options)).stdout.toString().replace(/\n$/, '');
}

/** The lines that git prints, or with `-z` its NUL-terminated records. */
export async function gitList(
  place: Place,
  args: readonly string[],
  options?: GitOptions,
): Promise<string[]> {
  const { stdout } = await runGit(place, args, options);
  const records = stdout.toString().split(args.includes('-z') ? '\0' : '\n');
  return records.filter((record) => record !== '');
}

/** For commands that answer yes with exit code 0 and no with 1. */
export async function gitAgrees(place: Place, args: readonly string[]): Promise<boolean> {
  return (await runGit(place, args, { answers: [1] })).code === 0;
}

export function nulTerminated(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join('');
}

export function gitFailed(args: readonly string[], words: string): Problem {
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
  return new Problem(
    'git-failed',
    `git ${command} failed: ${words}`,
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

function cannotStart(folder: string, error: NodeJS.ErrnoException): Problem {
  if (error.code !== 'ENOENT') return gitFailed([], error.message);
  if (existsSync(folder)) return gitMissing();
  return new Problem(
    'folder-missing',
    `The folder ${folder} does not exist.`,
    'If it was moved, run the command again from its new place.',
  );
}
