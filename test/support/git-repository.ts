import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

const REF_FORMAT = process.env.GIT_DEFAULT_REF_FORMAT ?? 'files';

/** Contents by relative path. Null deletes the file. */
export type Files = Record<string, string | Buffer | null>;

/** A folder in which a test writes files and runs git, as a user or a task would. */
export class GitFolder {
  constructor(
    readonly path: string,
    readonly env: Record<string, string>,
  ) {}

  /** Git's trimmed output. Throws if it fails. */
  git(...args: string[]) {
    const options = { cwd: this.path, env: this.env, stdio: 'pipe', encoding: 'utf8' } as const;
    return execFileSync('git', args, options).trim();
  }

  write(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      const file = join(this.path, name);
      if (content === null) {
        rmSync(file, { recursive: true });
      } else {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content);
      }
    }
  }

  read(name: string) {
    return readFileSync(join(this.path, name), 'utf8');
  }

  /** Writes the files, commits everything and returns the commit. */
  commit(files: Files = {}, message = 'Change files') {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** The text of every file in a commit or tree. */
  filesAt(revision: string) {
    const listing = this.git('ls-tree', '-r', '-z', revision);
    const entries = [...listing.matchAll(/ blob (\w+)\t([^\0]+)/g)];
    const input = entries.map(([, id]) => `${id}\n`).join('');
    const options = { cwd: this.path, env: this.env, input, maxBuffer: Infinity };
    // Each file comes as its size, a line break, its content and a line break.
    let rest = execFileSync('git', ['cat-file', '--batch=%(objectsize)'], options);
    return Object.fromEntries(
      entries.map(([, , name]) => {
        const start = rest.indexOf('\n') + 1;
        const end = start + Number(rest.toString('utf8', 0, start));
        if (Number.isNaN(end)) throw new Error(`Git has lost ${name} of ${revision}.`);
        const text = rest.toString('utf8', start, end);
        rest = rest.subarray(end + 1);
        return [name!, text];
      }),
    );
  }

  /** Another folder, such as a worktree, with the same home and configuration. */
  at(path: string) {
    return new GitFolder(path, this.env);
  }
}

/** A repository on `main` in a temporary folder, with a home and a git identity of its own. */
export class GitRepository extends GitFolder {
  /** Holds the checkout and the home, and has room for whatever else a test needs. */
  readonly root: string;
  readonly home: string;

  /** `files` become the first commit; with null there is none. */
  constructor(files: Files | null = { 'README.md': 'A project.\n' }, folderName = 'project') {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'plait-test-')));
    const home = join(root, 'home');
    super(join(root, folderName), {
      PATH: process.env.PATH ?? '',
      HOME: home,
      USERPROFILE: home,
      XDG_CONFIG_HOME: join(home, '.config'),
      GIT_CONFIG_NOSYSTEM: '1',
      // `GIT_DEFAULT_REF_FORMAT=reftable npm run test:new-git` tries git's other way to store refs.
      GIT_DEFAULT_REF_FORMAT: REF_FORMAT,
      PLAIT_HOME: join(root, 'data'),
      PLAIT_KEEP_AWAKE: '0',
    });
    this.root = root;
    this.home = home;
    this.at(home).write({ '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
    mkdirSync(this.path);
    this.git('init', '--quiet', '--initial-branch=main');
    if (files) this.commit(files, 'Start the project');
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * A repository that lasts for the current test. Until then this process has its environment too,
 * so that code under test reads the scratch configuration and never the developer's.
 */
export function useGitRepository(...options: ConstructorParameters<typeof GitRepository>) {
  const repository = new GitRepository(...options);
  const original = process.env;
  process.env = { ...original, ...repository.env };
  onTestFinished(() => {
    process.env = original;
    repository.remove();
  });
  return repository;
}
