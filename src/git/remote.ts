import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { shellWord } from '../common/shell-quoting';
import { listed } from '../common/words';
import { listRemotes } from './inspect';
import type { Repository } from './repository';
import { revOf } from './revisions';
import { git } from './run-git';
import { lastWordsOf, runAsUser } from './user-program';

// The only code that fetches or pushes. It never forces a branch.

/** It is reached with the user's environment. */
interface Remote {
  remote: string;
  env: Environment;
}

interface RemoteBranch extends Remote {
  branch: string;
}

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-recurse-submodules',
  '--no-write-fetch-head',
  '--no-auto-gc',
];

/** Where `git push` would send the branch. Null if there is no remote at all. */
export async function pushRemoteOf(repository: Repository, branch: string): Promise<string | null> {
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  for (const key of keys) {
    const remote = await setting(repository, key);
    // A dot is this repository itself.
    if (remote !== '' && remote !== '.') return remote;
  }
  const remotes = await listRemotes(repository);
  const [first = null] = remotes;
  if (remotes.includes('origin')) return 'origin';
  if (first === null || remotes.length === 1) return first;
  throw new Problem(
    'no-remote',
    `Git has no rule for which remote to push to: ${listed(remotes)}.`,
    `Choose one, as with \`git config remote.pushDefault ${shellWord(first)}\`, and try again.`,
  );
}

/** The address that the remote is configured with, before any `insteadOf`. */
export async function addressOf(repository: Repository, remote: string): Promise<string> {
  const pushUrl = await setting(repository, `remote.${remote}.pushurl`);
  return pushUrl || (await setting(repository, `remote.${remote}.url`)) || remote;
}

/** Fetches the branch, and returns its tip. Null if the remote has no such branch. */
export async function fetchBranch(
  repository: Repository,
  target: RemoteBranch,
): Promise<string | null> {
  const ref = `refs/heads/${target.branch}`;
  const listing = await talkTo(repository, target, ['ls-remote'], ref);
  const [tip] = listing
    .split('\n')
    .flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t') : []));
  if (tip === undefined) return null;
  if (await revOf(repository, tip)) return tip;
  await talkTo(repository, target, FETCH, ref);
  return tip;
}

/** Runs the user's `pre-push` hook. A branch that follows no other then follows the pushed one. */
export async function pushBranch(repository: Repository, target: RemoteBranch): Promise<void> {
  const ref = `refs/heads/${target.branch}`;
  const hasUpstream = (await setting(repository, `branch.${target.branch}.merge`)) !== '';
  const options = ['--no-follow-tags', ...(hasUpstream ? [] : ['--set-upstream'])];
  // Git's own advice would be to pull, and publishing again does that.
  const command = ['-c', 'advice.pushUpdateRejected=false', 'push', ...options];
  await talkTo(repository, target, command, `${ref}:${ref}`);
}

/** Plait's own refs, by refspecs that may have patterns. */
export async function fetchRefs(
  repository: Repository,
  from: Remote,
  refspec: string,
): Promise<void> {
  await talkTo(repository, from, FETCH, refspec);
}

export async function pushRefs(
  repository: Repository,
  to: Remote,
  ...refspecs: string[]
): Promise<void> {
  await talkTo(repository, to, ['push', '--quiet', '--no-follow-tags'], ...refspecs);
}

async function talkTo(
  { checkout }: Repository,
  target: Remote | RemoteBranch,
  command: string[],
  ...refs: string[]
): Promise<string> {
  const { remote, env } = target;
  const output = await runAsUser('git', [...command, '--', remote, ...refs], {
    cwd: checkout,
    env,
  });
  if (output.code === 0) return output.stdout;
  const isPublishing = 'branch' in target;
  if (command.includes('push')) {
    throw new Problem(
      'push-failed',
      `The push to ${remote} failed: ${lastWordsOf(output)}`,
      `${isPublishing ? 'The local branch has the result. ' : ''}Fix what git, your hook or the server reports.`,
    );
  }
  throw new Problem(
    'fetch-failed',
    `${remote} could not be read${isPublishing ? ', so nothing was published' : ''}: ${lastWordsOf(output)}`,
    `Make sure that \`git ls-remote ${shellWord(remote)}\` works, and asks for no password.`,
  );
}

function setting({ checkout }: Repository, key: string): Promise<string> {
  return git(checkout, ['config', '--get', key], { answers: [1] });
}
