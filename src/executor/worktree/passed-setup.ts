// With `setupInputs`, a worktree remembers the setup that last passed in it, so that later tasks can
// do without. Whatever is in doubt makes setup run again.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Environment } from '../../common/environment';
import { sha256 } from '../../common/sha256';
import { listed } from '../../common/words';
import { nullUnlessCancelled } from '../../git/cancel';
import { statOf } from '../../git/files';
import { editTree } from '../../git/scratch';
import { entriesOf, isGitlink, isRegularFile, treeChanges, treeEntries } from '../../git/trees';
import type { WorkspaceSetup } from '../executor';
import { isWrittenBySetup, sortUntracked, stampOf } from './kept-files';
import { changedWhileBorrowed, type PassedSetup } from './lease';
import type { WorktreeLocation } from './location';
import { matcherOf } from './private-paths';
import { restoreFiles, untrackedPaths } from './scan';
import { ownConfigFile } from './shared/settings-guard';
import type { Worktree } from './worktree';

const MOST_NAMED = 3;

/** The setup that a task asks for. */
export interface WantedSetup {
  command: string;
  /** A digest, as the values of a task's `env` are never stored. */
  key: string;
  inputs: string[];
}

/** Null if there is no setup, or if it is to run for every task. */
export function wantedSetup(
  { setup, setupInputs: inputs = [], copy, keep }: WorkspaceSetup,
  taskEnv: () => Environment,
): WantedSetup | null {
  if (setup === null || inputs.length === 0) return null;
  const env = Object.entries(taskEnv()).sort(([a], [b]) => (a < b ? -1 : 1));
  const settings = JSON.stringify([setup, inputs, copy, keep, env]);
  return { command: setup, key: sha256(settings), inputs };
}

/** Describes a worktree in which setup has just passed, and no task has worked yet. */
export async function describeSetup(
  worktree: Worktree,
  wanted: WantedSetup,
  earlier: PassedSetup | undefined,
): Promise<PassedSetup> {
  const { location, lease } = worktree;
  const { borrowed = [] } = lease;
  const isInput = matcherOf(wanted.inputs);
  const [entries, untracked] = await Promise.all([
    treeEntries(location, lease.start.tree),
    untrackedPaths(location),
  ]);
  const { kept, others } = sortUntracked(location.folder, lease, untracked);
  const rewrites = lease.setupWrites.filter(({ path }) => isInput.ignores(path));
  const rewritten = new Set(rewrites.map(({ path }) => path));
  const written = [...others, ...(await writtenElsewhere(worktree))];
  const outside = [...new Set(written.filter((path) => !rewritten.has(path)))];
  const inputs = [...entries.keys(), ...lease.copied].filter((path) => isInput.ignores(path));
  const notInTree = inputs.filter((path) => !isRegularFile(entries.get(path) ?? ''));
  // Another command may depend on a folder that the earlier one did not make.
  const own =
    earlier?.command === wanted.command ? await withoutLaterCaches(location, kept, earlier) : kept;
  return {
    command: wanted.command,
    key: wanted.key,
    tree: lease.start.tree,
    borrowed,
    inputs: listed(inputs, MOST_NAMED),
    files: await digestsOf(location, notInTree),
    rewrites,
    kept: outside.length > 0 ? {} : await stampsOf(worktree, own, borrowed),
    outside: outside.length > 0 ? listed(outside, MOST_NAMED) : null,
  };
}

/** Why setup has to run in a worktree that has just been leased. Null if it does not. */
export async function whySetUp(worktree: Worktree, wanted: WantedSetup): Promise<string | null> {
  const { location, lease } = worktree;
  const passed = lease.passedSetup;
  if (!passed) return 'it has not passed in this worktree yet';
  // The stamps take longest, so git works meanwhile.
  const [why, untracked, stamps] = await Promise.all([
    whyNotFor(lease.start.tree, worktree, wanted),
    untrackedPaths(location),
    stampsOf(worktree, passed.key === wanted.key ? Object.keys(passed.kept) : [], passed.borrowed),
  ]);
  if (why !== null) return why;

  const isInput = matcherOf(wanted.inputs);
  const files = [...Object.keys(passed.files), ...lease.copied.filter((it) => isInput.ignores(it))];
  const { kept } = sortUntracked(location.folder, lease, untracked);
  const paths = await withoutLaterCaches(location, kept, passed);
  const now = Object.fromEntries(paths.map((path) => [path, stamps[path] ?? '']));
  return changed([
    ...differences(passed.files, await digestsOf(location, files)),
    ...differences(passed.kept, now),
  ]);
}

/** As much of `whySetUp` as git alone can tell, also of a worktree that is not at `tree` yet. */
export async function whyNotFor(
  tree: string,
  { location, lease: { passedSetup: passed } }: Worktree,
  wanted: WantedSetup,
): Promise<string | null> {
  if (passed?.key !== wanted.key)
    return "`workspace` or the task's `env` is not as it was last time";
  if (passed.outside !== null) {
    return `it changes ${passed.outside}, and only ignored paths in \`workspace.keep\` last from task to task`;
  }
  // Git may have collected that tree.
  const changes = await treeChanges(location, passed.tree, tree).catch(nullUnlessCancelled);
  if (!changes) return 'the files that it last passed on are gone';
  const isInput = matcherOf(wanted.inputs);
  // A submodule may hold an input.
  const inputs = changes.filter(
    ({ path, before, after }) => isInput.ignores(path) || isGitlink(before) || isGitlink(after),
  );
  return changed(inputs.map(({ path }) => path));
}

/** Repeats what a skipped setup did to its own inputs. Says why, if it has to run after all. */
export async function rewriteInputs(worktree: Worktree): Promise<string | null> {
  const { location, lease } = worktree;
  const passed = lease.passedSetup;
  if (!passed?.rewrites.length) return null;
  const entries = entriesOf(passed.rewrites, 'after');
  const tree = await editTree(location.repository, lease.start.tree, entries).catch(
    nullUnlessCancelled,
  );
  if (tree === null) return 'what it last wrote to its inputs is gone';
  await worktree.setUp(() => restoreFiles(location, lease, tree));
  // `setUp` has made the worktree forget it.
  await worktree.rememberSetup(passed);
  return null;
}

/** What else setup has changed that a reset takes back. */
async function writtenElsewhere({ location, lease }: Worktree): Promise<string[]> {
  const written = lease.setupWrites.map(({ path }) => path);
  for (const path of lease.copied) {
    const stat = await statOf(join(location.folder, path));
    if (!stat || changedWhileBorrowed(lease, stat)) written.push(path);
  }
  for (const path of Object.keys(lease.setupRepositories)) {
    if (await isWrittenBySetup(location.folder, path, lease)) written.push(`${path}/`);
  }
  if (await statOf(ownConfigFile(location))) written.push("git's config");
  return written;
}

/** Leaves out a folder that setup did not make and that calls itself a cache, as Cargo's `target` does. */
async function withoutLaterCaches(
  { folder }: WorktreeLocation,
  kept: string[],
  passed: PassedSetup,
): Promise<string[]> {
  const own: string[] = [];
  for (const path of kept) {
    const isLater = passed.outside === null && !Object.hasOwn(passed.kept, path);
    if (!isLater || !(await statOf(join(folder, path, 'CACHEDIR.TAG')))) own.push(path);
  }
  return own;
}

async function stampsOf(
  { path: root, lease: { copied } }: Worktree,
  paths: string[],
  borrowed: PassedSetup['borrowed'],
): Promise<Record<string, string>> {
  const stamps: [string, string][] = [];
  for (const path of paths) stamps.push([path, await stampOf(root, path, { copied, borrowed })]);
  return Object.fromEntries(stamps);
}

/** Of a link, what it points to. What cannot be read has an empty digest. */
async function digestsOf(
  { folder }: WorktreeLocation,
  paths: string[],
): Promise<Record<string, string>> {
  const digests: [string, string][] = [];
  for (const path of new Set(paths)) {
    const hash = createHash('sha256');
    const digest = await pipeline(createReadStream(join(folder, path)), hash).then(
      () => hash.digest('hex'),
      () => '',
    );
    digests.push([path, digest]);
  }
  return Object.fromEntries(digests);
}

function differences(before: Record<string, string>, now: Record<string, string>): string[] {
  return Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path]);
}

function changed(paths: string[]): string | null {
  if (paths.length === 0) return null;
  return `${listed(paths, MOST_NAMED)} ${paths.length === 1 ? 'has' : 'have'} changed`;
}
