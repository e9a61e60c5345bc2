import { createHash } from 'node:crypto';
import { basename } from 'node:path/posix';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { OBJECT_ID } from '../../common/object-id';
import { targetRefSchema, refTo, type RunTarget } from '../commands/target';

export const REVIEW_SCHEME = 'plait-review';
/** The authority of an address that has the review in its first folder, and not in its query. */
const IN_PATH = 'binary';

/** A document's address says all there is to know about it, so its tab survives a reload. */
const reviewSchema = z.extend(targetRefSchema, {
  content: z.union([
    z.object({ commit: z.string(), side: z.enum(['before', 'after']) }),
    z.object({ blob: z.string().check(z.regex(OBJECT_ID)) }),
    /** A file whose address has another path: one side of a resolution, or of a binary file. */
    z.object({ tree: z.string(), file: z.string() }),
    /** Plait's own words. `link` is where their last line leads. */
    z.object({ text: z.string(), link: z.optional(z.string()) }),
    z.enum(['report', 'nothing']),
  ]),
  /** The diff whose files are listed after the content, and what a report has to say of it. */
  listing: z.optional(z.object({ from: z.string(), to: z.string(), note: z.optional(z.string()) })),
});
export type Review = z.infer<typeof reviewSchema>;

/** Tells one diff from the next. Until a run has a result, its diff is of the accepted tasks. */
export function reviewedResultOf({ run, task }: RunTarget): string | null {
  const { resultId } = task ?? run.integration;
  if (task || resultId !== null) return resultId;
  const accepted = run.tasks.filter(({ state }) => state === 'accepted');
  return createHash('sha256')
    .update(accepted.map((each) => each.resultId).join())
    .digest('hex');
}

export function reviewUri(
  target: RunTarget,
  path: string,
  content: Review['content'],
  listing?: Review['listing'],
): vscode.Uri {
  const review: Review = { ...refTo(target), result: reviewedResultOf(target), content, listing };
  const query = Buffer.from(JSON.stringify(review)).toString('base64url');
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${path}`, query });
}

/** The editor's previews of images, audio and video cannot load an address that has a query. */
export function binaryUri(target: RunTarget, commit: string, file: string): vscode.Uri {
  const { query, path } = reviewUri(target, basename(file), { tree: commit, file });
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, authority: IN_PATH, path: `/${query}${path}` });
}

export function reviewOf({ scheme, authority, path, query }: vscode.Uri): Review | undefined {
  const encoded = authority === IN_PATH ? /^\/([\w-]+)\/./.exec(path)?.[1] : query;
  if (scheme !== REVIEW_SCHEME || !encoded) return undefined;
  return reviewSchema.safeParse(JSON.parse(Buffer.from(encoded, 'base64url').toString())).data;
}

/** Whether `uri` belongs to a review of this task, of whichever of its results. */
export function isReviewOf(uri: vscode.Uri, target: RunTarget): boolean {
  const review = reviewOf(uri);
  const wanted = refTo(target);
  return (
    review?.uri === wanted.uri &&
    review.task === wanted.task &&
    review.runNumber === wanted.runNumber
  );
}
