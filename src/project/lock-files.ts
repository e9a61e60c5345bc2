import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import ignore from 'ignore';
import { gitList } from '../git/run-git';
import type { ProposedSetup } from '../workflow/templates';

interface PackageManager {
  /** A folder is installed by only one manager of each language. */
  language: string;
  lockFile: string;
  /** What its lock file holds, if another manager's has the same name. */
  mark?: RegExp;
  /** It leaves the lock file as it is. */
  install: string;
  installIn(folder: string): string;
  /** Besides the lock file. Only those that the repository has are proposed. */
  inputs: string[];
  keep: string[];
}

/** Install scripts apply patches, and generate Prisma's client into `node_modules`. */
const NODE_INPUTS = ['package.json', '.npmrc', 'patches/', '*.prisma'];

const npm = (lockFile: string): PackageManager => ({
  language: 'node',
  lockFile,
  install: 'npm ci',
  installIn: (folder) => `npm ci --prefix ${folder}`,
  inputs: NODE_INPUTS,
  keep: ['node_modules'],
});

const MANAGERS: PackageManager[] = [
  {
    language: 'node',
    lockFile: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    installIn: (folder) => `pnpm --dir ${folder} install --frozen-lockfile`,
    inputs: [...NODE_INPUTS, 'pnpm-workspace.yaml'],
    keep: ['node_modules'],
  },
  {
    language: 'node',
    lockFile: 'yarn.lock',
    mark: /^__metadata:/m,
    install: 'yarn install --immutable',
    installIn: (folder) => `yarn --cwd ${folder} install --immutable`,
    inputs: [...NODE_INPUTS, '.yarnrc.yml'],
    keep: ['node_modules', '.yarn', '.pnp.*'],
  },
  {
    language: 'node',
    lockFile: 'yarn.lock',
    install: 'yarn install --frozen-lockfile',
    installIn: (folder) => `yarn --cwd ${folder} install --frozen-lockfile`,
    inputs: [...NODE_INPUTS, '.yarnrc'],
    keep: ['node_modules'],
  },
  npm('npm-shrinkwrap.json'),
  npm('package-lock.json'),
  {
    language: 'python',
    lockFile: 'uv.lock',
    install: 'uv sync --locked',
    installIn: (folder) => `uv sync --locked --directory ${folder}`,
    inputs: ['pyproject.toml', 'uv.toml', '.python-version'],
    keep: ['.venv'],
  },
  {
    language: 'rust',
    lockFile: 'Cargo.lock',
    install: 'cargo fetch --locked',
    installIn: (folder) => `cargo fetch --locked --manifest-path ${folder}/Cargo.toml`,
    inputs: ['Cargo.toml'],
    keep: ['target'],
  },
  {
    language: 'go',
    lockFile: 'go.sum',
    install: 'go mod download',
    installIn: (folder) => `go -C ${folder} mod download`,
    inputs: ['go.mod'],
    keep: [],
  },
];

/** A name that needs no quotes in any shell, nor in YAML. */
const PLAIN_FOLDER = /^\w[\w.-]*$/;
const NO_PART_OF_THE_PROJECT =
  /^(docs?|examples?|fixtures|node_modules|tests?|third.party|vendor)$/;

/**
 * A setup for the lock files at the top of the checkout. For a language that has none there, those
 * one folder down count. Null if there are none.
 */
export async function proposeSetup(checkout: string): Promise<ProposedSetup | null> {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const files = await gitList(checkout, listing);
  const found = await managersOf(checkout, files);
  if (found.length === 0) return null;

  const exists = (pattern: string): boolean => {
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern);
    return files.some((file) => matcher.ignores(file));
  };
  const managers = found.map(({ manager }) => manager);
  const inputs = new Set(managers.flatMap(({ lockFile, inputs }) => [lockFile, ...inputs]));
  // Husky's install script writes there, and a setup that writes outside `keep` is never skipped.
  const hooks = exists('/.husky/') ? ['.husky/_'] : [];
  return {
    setup: found
      .map(({ manager, folder }) => (folder === '.' ? manager.install : manager.installIn(folder)))
      .join(' && '),
    setupInputs: [...inputs].filter(exists),
    keep: [...new Set(managers.flatMap(({ keep }) => keep)), ...hooks],
  };
}

interface Found {
  manager: PackageManager;
  folder: string;
}

async function managersOf(checkout: string, files: string[]): Promise<Found[]> {
  const found: Found[] = [];
  const isTaken = (language: string, folder: string): boolean =>
    found.some((it) => it.manager.language === language && it.folder === folder);
  for (const manager of MANAGERS) {
    for (const file of files.filter((it) => posix.basename(it) === manager.lockFile)) {
      const folder = posix.dirname(file);
      const isPart = PLAIN_FOLDER.test(folder) && !NO_PART_OF_THE_PROJECT.test(folder);
      if ((folder !== '.' && !isPart) || isTaken(manager.language, folder)) continue;
      const text = await readFile(join(checkout, file), 'utf8').catch(() => null);
      if (text !== null && (manager.mark?.test(text) ?? true)) found.push({ manager, folder });
    }
  }
  return found.filter(({ manager, folder }) => folder === '.' || !isTaken(manager.language, '.'));
}
