import which from 'which';
import * as z from 'zod';
import { pathVariable } from '../../common/environment';
import { Problem } from '../../common/problem';
import { plaitCommand, shellWord } from '../../common/shell-quoting';
import { taskOf } from '../../engine/model';
import { listRemotes } from '../../git/inspect';
import { addressOf } from '../../git/remote';
import { resolveBase } from '../../git/revisions';
import { lastWordsOf, runAsUser } from '../../git/user-program';
import type { PublishReport } from '../../protocol/replies';
import { useAnotherBranch, withoutRemote } from './branch-name';
import { publishCommand, type Publishing } from './publishing';

// Pull requests, through the user's `gh`. It knows their host, their login and their repository.

const pullRequest = z.object({
  number: z.number(),
  url: z.string(),
  state: z.string(),
  body: z.string(),
  baseRefName: z.string(),
  isCrossRepository: z.boolean(),
  headRepositoryOwner: z.object({ login: z.string() }).nullable(),
});
type PullRequest = z.infer<typeof pullRequest>;

/** The exit code of `gh` when it has no login. */
const NOT_LOGGED_IN = 4;

/** The branch's open pull request. Refuses if the one that this run made is no longer open. */
export async function findPullRequest(
  publishing: Publishing,
  remote: string,
): Promise<PullRequest | null> {
  const { run, task, branch } = publishing;
  const fields = Object.keys(pullRequest.shape).join();
  const answer = await gh(publishing, [
    'list',
    `--head=${branch}`,
    '--state=all',
    '--json',
    fields,
  ]);
  const owner = await forkOwnerOf(publishing, remote);
  // Strangers' forks may have a branch of the same name.
  const own = parseList(answer).filter(({ isCrossRepository, headRepositoryOwner }) =>
    owner ? headRepositoryOwner?.login.toLowerCase() === owner.toLowerCase() : !isCrossRepository,
  );
  const open = own.find(({ state }) => state === 'OPEN');
  if (open) return open;
  const known = taskOf(run, task).publications.map((publication) => publication.pullRequest);
  const ended = own.find(({ url }) => known.includes(url));
  if (!ended) return null;
  const another = await useAnotherBranch(publishing);
  if (ended.state === 'MERGED') {
    const cause = `The pull request ${ended.url} has been merged, so it takes no more commits.`;
    throw new Problem('pull-request-merged', cause, another);
  }
  throw new Problem(
    'pull-request-closed',
    `The pull request ${ended.url} has been closed.`,
    `${another} Or open it again with \`gh pr reopen ${shellWord(ended.url)}\`.`,
  );
}

/** What the server calls the run's base branch. */
export async function pullRequestBase({ repository, run }: Publishing): Promise<string> {
  if (run.baseBranch !== null) return withoutRemote(repository, run.baseBranch);
  const current = (await resolveBase(repository, 'HEAD')).branch ?? 'main';
  throw new Problem(
    'no-base-branch',
    'This run started from no branch, so a pull request would have no base.',
    `Give it one, as with ${plaitCommand('sync', run.header.workflow, '--onto', current)}.`,
  );
}

/** `body` gets the text that the pull request has now. Its title is the people's to change. */
export async function writePullRequest(
  publishing: Publishing,
  remote: string,
  { title, body }: { title: string; body: (now?: string) => string },
): Promise<{ url: string; action: PublishReport['pullRequestAction'] }> {
  const { repository, run, branch } = publishing;
  const base = await pullRequestBase(publishing);
  const open = await findPullRequest(publishing, remote);
  if (!open) {
    const owner = await forkOwnerOf(publishing, remote);
    const head = owner ? `${owner}:${branch}` : branch;
    const args = ['create', `--head=${head}`, `--base=${base}`, `--title=${title}`];
    const answer = await gh(publishing, [...args, '--body-file=-'], body());
    return { url: answer.trim().split('\n').at(-1) ?? '', action: 'opened' };
  }
  // It follows a `sync --onto`. Any other base is one that a person chose.
  const first = run.header.base.branch && (await withoutRemote(repository, run.header.base.branch));
  const newBase = open.baseRefName === first && base !== first ? [`--base=${base}`] : [];
  const text = body(open.body);
  if (text === open.body && newBase.length === 0) return { url: open.url, action: 'unchanged' };
  await gh(publishing, ['edit', String(open.number), ...newBase, '--body-file=-'], text);
  return { url: open.url, action: 'updated' };
}

/** With several remotes, the branch may be in another repository than its pull request. */
async function forkOwnerOf({ repository }: Publishing, remote: string): Promise<string | null> {
  if ((await listRemotes(repository)).length < 2) return null;
  const address = await addressOf(repository, remote);
  return /^(?:\w+:\/\/[^/]+\/|[^/:]+:)([^/]+)\/[^/]+\/?$/.exec(address)?.[1] ?? null;
}

function parseList(answer: string): PullRequest[] {
  try {
    return z.array(pullRequest).parse(JSON.parse(answer));
  } catch {
    const cause = 'The answer of `gh pr list` could not be read.';
    throw new Problem('gh-failed', cause, 'Update gh, and publish again.');
  }
}

async function gh(publishing: Publishing, args: string[], input?: string): Promise<string> {
  const { repository, env } = publishing;
  const program = await which('gh', { path: env[pathVariable(env)] ?? '', nothrow: true });
  if (program === null) {
    throw new Problem(
      'gh-missing',
      "A pull request needs GitHub's `gh`, which is not on your PATH.",
      `Install it from https://cli.github.com, or only push, with ${publishCommand({ ...publishing, pr: false })}.`,
    );
  }
  const forScripts = { GH_PROMPT_DISABLED: '1', GH_FORCE_TTY: '', CLICOLOR_FORCE: '0' };
  const options = { cwd: repository.checkout, env: { ...env, ...forScripts }, input };
  const output = await runAsUser(program, ['pr', ...args], options);
  if (output.code === 0) return output.stdout;
  const again = publishCommand(publishing);
  if (output.code === NOT_LOGGED_IN || /\bHTTP 401\b/.test(output.stderr)) {
    throw new Problem('gh-login', 'gh is not logged in.', `Run \`gh auth login\`, then ${again}.`);
  }
  throw new Problem(
    'gh-failed',
    `gh pr ${args[0] ?? ''} failed: ${lastWordsOf(output)}`,
    `Fix what it reports, then run ${again}.`,
  );
}
