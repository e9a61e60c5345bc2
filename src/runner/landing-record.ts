import { cp, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../common/environment';
import { replaceFile } from '../common/replace-file';
import { namesIn, textOf } from '../git/files';
import type { PlannedMerge } from '../git/land';
import { commitsLanding } from '../git/land-linear';
import { localChanges, stagedChanges } from '../git/local-changes';
import type { Repository } from '../git/repository';
import { resolveBase } from '../git/revisions';
import { rollBack } from '../git/roll-back';
import { git } from '../git/run-git';
import { isAbsent, treeChanges } from '../git/trees';
import { recordsFolder } from '../protocol/address';
import { ProcessLedger } from '../terminal/process-ledger';
import { log, logError } from './log';

// While a landing changes the user's checkout, a folder holds all that the next runner needs to
// take it back: the merge, its processes, and a copy of the user's edited files.

const landingRecord = z.object({
  commonDir: z.string(),
  checkout: z.string(),
  gitDir: z.string(),
  branch: z.string(),
  before: z.string(),
  /** The commit that git is told to merge. */
  merged: z.string(),
  /** The commit that the landing's messages name. */
  source: z.string(),
  /** That of each commit that it makes. */
  trees: z.array(z.string()),
  edited: z.array(z.string()),
  snapshotPrefix: z.string(),
});
type LandingRecord = z.infer<typeof landingRecord>;

const RECORD_FILE = 'landing.json';

/** `land` must start git with the environment that it is given. */
export async function withLandingRecord<T>(
  { commonDir, checkout }: Repository,
  { gitDir, branch, head, commit: merged, edited }: PlannedMerge,
  {
    env,
    ...own
  }: Pick<LandingRecord, 'source' | 'trees' | 'snapshotPrefix'> & { env: Environment },
  land: (env: Environment) => Promise<T>,
): Promise<T> {
  await mkdir(landingsFolder(commonDir), { recursive: true });
  const folder = await mkdtemp(join(landingsFolder(commonDir), 'landing-'));
  try {
    for (const path of edited) await copy(checkout, join(folder, 'edited'), path);
    const place = { commonDir, checkout, gitDir, branch };
    const record: LandingRecord = { ...place, ...own, before: head.commit, merged, edited };
    await replaceFile(join(folder, RECORD_FILE), JSON.stringify(record));
    return await land(new ProcessLedger(folder).enter(env).env);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Ends the landings that a killed runner left, and takes out what they have not committed. */
export async function recoverLandings(repository: Repository): Promise<void> {
  const all = landingsFolder(repository.commonDir);
  for (const name of await namesIn(all)) {
    // After a failure, the next `land` names what is still staged.
    await recover(repository, join(all, name)).catch(logError);
    await rm(join(all, name), { recursive: true, force: true }).catch(logError);
  }
}

async function recover(repository: Repository, folder: string): Promise<void> {
  const text = await textOf(join(folder, RECORD_FILE));
  const record = text === null ? null : landingRecord.parse(JSON.parse(text));
  // The records of a copied repository name the original's checkout and processes.
  if (record?.commonDir !== repository.commonDir) return;
  await new ProcessLedger(folder).endLeftovers();
  await takeBack({ ...repository, checkout: record.checkout }, record, folder);
}

/** Days may have passed, so it does nothing if the user has gone on in the checkout. */
async function takeBack(
  repository: Repository,
  record: LandingRecord,
  folder: string,
): Promise<void> {
  const { checkout } = repository;
  const head = await resolveBase(repository, 'HEAD');
  const merging = (await textOf(join(record.gitDir, 'MERGE_HEAD')))?.trim();
  if (head.branch !== record.branch || (merging && merging !== record.merged)) return;
  const { count, before } = await commitsLanding(repository, record.source, head);
  if (before.commit !== record.before) return;

  const to = record.trees[count];
  if (to === undefined) {
    // A hook that comes after the commit was ended, before git had tidied up.
    if (merging) await git(checkout, ['merge', '--quit']);
    return;
  }
  if (!merging && !(await holdsAnyChange(repository, head.tree, to))) return;
  // A hook that is ended may have put them aside.
  const now = await localChanges(repository, head.tree);
  for (const path of record.edited.filter((it) => !now.edited.has(it) && !now.deleted.has(it))) {
    await rm(join(checkout, path), { force: true });
    await copy(join(folder, 'edited'), checkout, path);
  }
  const { snapshot } = await rollBack(repository, { ...record, from: head.tree, to });
  const saved = snapshot ? ` What else was staged of its files is saved as ${snapshot}.` : '';
  log(`A landing in ${checkout} was cut short, and has been taken back.${saved}`);
}

/** In the index, or in the files: git writes those first. */
async function holdsAnyChange(repository: Repository, from: string, to: string): Promise<boolean> {
  const changes = await treeChanges(repository.checkout, from, to);
  const staged = new Map(
    (await stagedChanges(repository.checkout)).map((it) => [it.path, it.after]),
  );
  const { edited, deleted, sparse } = await localChanges(repository, to);
  const isWritten = (path: string): boolean =>
    ![edited, deleted, sparse].some((it) => it.has(path));
  return changes.some(
    ({ path, after }) => staged.get(path) === after || (!isAbsent(after) && isWritten(path)),
  );
}

function landingsFolder(commonDir: string): string {
  return join(recordsFolder(commonDir), 'landings');
}

function copy(from: string, to: string, path: string): Promise<void> {
  return cp(join(from, path), join(to, path), { verbatimSymlinks: true });
}
