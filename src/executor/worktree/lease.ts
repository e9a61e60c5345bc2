import type { Stats } from 'node:fs';
import { rm } from 'node:fs/promises';
import * as z from 'zod';
import { readJson } from '../../common/read-json';
import { replaceFile } from '../../common/replace-file';
import type { Warning } from '../../common/warning';
import { leaseFile } from '../../git/repository';

const treeChange = z.object({ path: z.string(), before: z.string(), after: z.string() });
/** In milliseconds. `to` is null until it has ended. */
const period = z.object({ from: z.number(), to: z.number().nullable() });

const passedSetupSchema = z.object({
  command: z.string(),
  /** Stands for the command and the settings that it ran with. */
  key: z.string(),
  /** The tree that it ran on. */
  tree: z.string(),
  /** When it ran. */
  borrowed: z.array(period),
  /** Names the inputs that it found there. */
  inputs: z.string(),
  /** A digest of each input whose content that tree lacks: copied files and links. */
  files: z.record(z.string(), z.string()),
  /** What it changed in its own inputs. */
  rewrites: z.array(treeChange),
  /** A stamp of each `keep` path as it left them. */
  kept: z.record(z.string(), z.string()),
  /** Names what else it changed. A reset takes that back, so it cannot be skipped. */
  outside: z.string().nullable(),
});

export type PassedSetup = z.infer<typeof passedSetupSchema>;

const leaseSchema = z.object({
  /** The user's checkout that the worktree was leased for. */
  checkout: z.string(),
  start: z.object({ commit: z.string(), tree: z.string() }),
  branch: z.string().nullable(),
  snapshotPrefix: z.string(),
  copy: z.array(z.string()),
  keep: z.array(z.string()),
  /** The files that `copy` brought in. */
  copied: z.array(z.string()),
  /** Each path that setup changed, with its tree entry before and after. */
  setupWrites: z.array(treeChange),
  /** Each repository that setup made or submodule it changed, with a digest of those changes. */
  setupRepositories: z.record(z.string(), z.string()),
  /** While setup or a check is under way: the tree to return to if it never ends. */
  undoTo: z.string().nullable(),
  /** The results it was settled on, oldest first. */
  results: z.array(z.string()),
  /** The messages of the task's own commits that those results replaced. */
  messages: z.array(z.string()),
  /** Trees it has held that are kept elsewhere. */
  savedTrees: z.array(z.string()),
  /** When setup and checks ran. */
  borrowed: z.array(period).optional(),
  /** The task's ignored files at the last capture. They stay its own if a check rewrites them. */
  ownIgnored: z.array(z.string()).optional(),
  /** The other side of the merge that Plait has opened in it. */
  merging: z.string().optional(),
  /** While a container may hold work that the worktree lacks. */
  container: z
    .object({
      name: z.string(),
      /** The tree that both last agreed on. */
      synced: z.string(),
      sessionFolder: z.string().optional(),
      /** As of then: what a person must hear if it is lost, and a tree of what the worktree cannot hold. */
      ifLost: z
        .object({ warnings: z.array(z.custom<Warning>()), tree: z.string().nullable() })
        .optional(),
    })
    .optional(),
  /** By tree: the snapshots of what the task had in a container's stash, and on its other branches. */
  aside: z.record(z.string(), z.string()).optional(),
  /** About what came back from a container. They have yet to reach the task. */
  warnings: z.array(z.custom<Warning>()).optional(),
  /** Why not all that was done in a container could be brought back. */
  refusal: z.object({ code: z.string(), message: z.string(), remedy: z.string() }).optional(),
  /** The last setup, if it had `setupInputs` and passed. This alone goes on to the next lease. */
  passedSetup: passedSetupSchema.optional().catch(undefined),
});

/** What a pooled worktree remembers. It lives in its git directory, so it outlasts the runner. */
export type Lease = z.infer<typeof leaseSchema>;

export type LeasedContainer = NonNullable<Lease['container']>;

/** Whether a file last changed while setup or a check ran. Unlike `mtime`, no tool sets `ctime`. */
export function changedWhileBorrowed(
  { borrowed = [] }: Pick<Lease, 'borrowed'>,
  { ctimeMs }: Stats,
): boolean {
  return borrowed.some(({ from, to }) => from < ctimeMs && ctimeMs <= (to ?? Infinity));
}

/** Null if there is none, or none that can be read. */
export function readLease(gitDir: string): Promise<Lease | null> {
  return readJson(leaseFile(gitDir), leaseSchema);
}

export async function writeLease(gitDir: string, lease: Lease): Promise<void> {
  await replaceFile(leaseFile(gitDir), JSON.stringify(lease));
}

/** A worktree without a lease is half made or half removed, and holds no work. */
export async function dropLease(gitDir: string): Promise<void> {
  await rm(leaseFile(gitDir), { force: true });
}
