import { gitList, nulTerminated, type GitDirectory } from './run-git';

/** Those of `paths` that an ignore rule matches, whether or not they exist or are tracked. */
export async function ignoredAmong(place: GitDirectory, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // `check-ignore` rejects literal pathspecs; the `./` keeps a leading colon from being magic.
  const ignored = await gitList(place, ['check-ignore', '--no-index', '--stdin', '-z'], {
    input: nulTerminated(paths.map((path) => `./${path}`)),
    env: { GIT_LITERAL_PATHSPECS: '0' },
    answers: [1],
  });
  return new Set(ignored.map((path) => path.slice('./'.length)));
}
