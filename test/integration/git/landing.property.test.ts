import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Problem } from '../../../src/common/problem';
import { commitMerge, destinationOf, planMerge } from '../../../src/git/land';
import { findRepository } from '../../../src/git/repository';
import { useGitRepository } from '../../support/git-repository';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_229);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 30);

const FILES = { a: 'a\n', b: 'b\n', 'dir/c': 'c\n', 'dir/sub/d': 'd\n', '.gitignore': '*.env\n' };
const path = fc.constantFrom(
  'a',
  'b',
  'dir',
  'dir/c',
  'dir/sub',
  'dir/sub/d',
  'new',
  'new/e',
  'x.env',
  'dir/x.env',
  'dir/sub/x.env',
);

/** `put` writes a file and `link` a link, in place of whatever is there or above it. */
const SHELL = `
  clear_way() { p=$1; rm -rf "$p" 2>/dev/null; while p=$(dirname "$p"); [ "$p" != . ]; do
    if [ -L "$p" ] || [ -f "$p" ]; then rm "$p"; fi; done; mkdir -p "$(dirname "$1")"; }
  put() { clear_way "$1"; echo "$WHO $1" > "$1"; }
  link() { clear_way "$1"; ln -s "$WHO-target" "$1"; }
`;
const deeds = (kinds: string[], minLength: number) =>
  fc
    .array(fc.tuple(fc.constantFrom(...kinds), path), { minLength, maxLength: 3 })
    .map((list) => list.map(([kind, at]) => kind.replaceAll('@', at)).join('\n'));

const EDITS = ['put @', 'put @', 'link @', 'rm -rf @'];
const ofUser = [
  ...EDITS,
  'put @; git add -f @; WHO=again put @',
  'git update-index --assume-unchanged @; put @',
  'git update-index --skip-worktree @; put @',
  // Unchanged, but git cannot tell from its date.
  'git update-index --assume-unchanged @ && touch -t 202001010000 @',
];

function filesIn(root: string, folder = ''): Record<string, string> {
  const entries = readdirSync(join(root, folder))
    .filter((name) => name !== '.git')
    .flatMap((name) => {
      const [relative, file] = [join(folder, name), join(root, folder, name)];
      const stat = lstatSync(file);
      if (stat.isDirectory()) return Object.entries(filesIn(root, relative));
      return [[relative, stat.isSymbolicLink() ? readlinkSync(file) : readFileSync(file, 'utf8')]];
    });
  return Object.fromEntries(entries);
}

const writtenBy = (who: RegExp, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).filter(([, text]) => who.test(text)));

test('whatever comes of a landing, every byte of the user’s is still in place', async () => {
  const repo = useGitRepository(FILES);
  const repository = await findRepository(repo.path);
  const base = repo.git('rev-parse', 'HEAD');
  const shell = (who: string, script: string) =>
    spawnSync('sh', ['-c', SHELL + script], {
      cwd: repo.path,
      env: { ...repo.env, WHO: who },
      encoding: 'utf8',
    }).stdout.trim();
  const reset = `rm -rf ./* .git/index .git/MERGE_*; git reset -q --hard ${base}`;
  const seen = join(repo.root, 'seen');
  const outcomes = new Set<string>();

  const scenario = fc.record({
    run: deeds(EDITS, 1),
    user: deeds(ofUser, 0),
    meanwhile: deeds(['put @', 'link @', 'put @; git add -f @'], 0),
    hookPasses: fc.boolean(),
    squash: fc.boolean(),
  });
  const property = fc.asyncProperty(
    scenario,
    async ({ run, user, meanwhile, hookPasses, squash }) => {
      const commit = shell(
        'run',
        `${reset}\n${run}\ngit add -Af; git commit-tree -m Run -p HEAD $(git write-tree)`,
      );
      shell('user', `${reset}\n${user}`);
      // What the user does while a slow hook runs. `seen` is the checkout as they then leave it.
      const hook = `#!/bin/sh\n${SHELL}\nWHO=later\n${meanwhile}\nrm -rf ${seen}; mkdir ${seen}; cp -RP ./* ${seen}\nexit ${hookPasses ? 0 : 1}\n`;
      for (const name of ['pre-commit', 'pre-merge-commit']) {
        writeFileSync(join(repo.path, '.git/hooks', name), hook, { mode: 0o755 });
      }
      shell('', `rm -rf ${seen}; mkdir ${seen}; cp -RP ./* ${seen}`);
      const [before, index] = [filesIn(repo.path), repo.git('ls-files', '--stage')];

      const options = { message: 'Land', squash, env: repo.env, snapshotPrefix: 'flow/1/x' };
      const outcome = await planMerge(repository, await destinationOf(repository), commit, '')
        .then((merge) => commitMerge(repository, merge, options))
        .then(
          () => 'landed',
          (error: unknown) => {
            if (!(error instanceof Problem)) throw error;
            return error.code;
          },
        );
      outcomes.add(outcome);

      const after = filesIn(repo.path);
      const isQuiet = meanwhile === '';
      expect(after).toMatchObject(writtenBy(/^(user|again|later)/, filesIn(seen)));
      if (isQuiet) expect(after).toMatchObject(writtenBy(/^(user|again)/, before));
      expect(readdirSync(join(repo.path, '.git'))).not.toContain('MERGE_HEAD');
      if (outcome === 'landed') {
        if (isQuiet) expect(repo.filesAt('HEAD')).toEqual(repo.filesAt(commit));
        return;
      }
      expect(outcome).toBeOneOf(['local-changes', 'land-refused']);
      expect(repo.git('rev-parse', 'HEAD')).toBe(base);
      expect(shell('', 'git grep --cached -l ^run')).toBe('');
      if (isQuiet) expect([after, repo.git('ls-files', '--stage')]).toEqual([before, index]);
    },
  );
  const quiet = { meanwhile: '', hookPasses: true, squash: false };
  const staleAndHidden = 'git update-index --assume-unchanged a b; touch -t 202001010000 a; put b';
  const examples = [
    { run: 'link dir', user: 'put dir/x.env', ...quiet },
    { run: 'put a', user: 'git update-index --assume-unchanged a b; put a; put b', ...quiet },
    { run: 'put a', user: staleAndHidden, ...quiet },
  ].map((example): [typeof example] => [example]);
  await fc.assert(property, { seed: SEED, numRuns: CASES, examples });

  expect([...outcomes].sort()).toEqual(['land-refused', 'landed', 'local-changes']);
});
