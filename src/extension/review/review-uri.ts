import * as vscode from 'vscode';
import * as z from 'zod';
import { targetRefSchema, refTo, type RunTarget } from '../commands/target';

export const REVIEW_SCHEME = 'plait-review';

/** A document's address says all there is to know about it, so its tab survives a reload. */
const reviewSchema = targetRefSchema.extend({
  content: z.union([
    z.object({ commit: z.string(), side: z.enum(['before', 'after']) }),
    z.object({ blob: z.string().regex(/^[0-9a-f]{40,64}$/) }),
    /** One side of a conflict's resolution. Its address has another path than the file. */
    z.object({ tree: z.string(), file: z.string() }),
    /** Plait's own words. `link` is where their last line leads. */
    z.object({ text: z.string(), link: z.string().optional() }),
    z.enum(['report', 'nothing']),
  ]),
  /** The diff whose files are listed after the content. */
  listing: z.object({ from: z.string(), to: z.string() }).optional(),
});
export type Review = z.infer<typeof reviewSchema>;

export function reviewUri(
  target: RunTarget,
  path: string,
  content: Review['content'],
  listing?: Review['listing'],
): vscode.Uri {
  const review: Review = { ...refTo(target), content, listing };
  const query = Buffer.from(JSON.stringify(review)).toString('base64url');
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${path}`, query });
}

export function reviewOf({ scheme, query }: vscode.Uri): Review | undefined {
  if (scheme !== REVIEW_SCHEME || query === '') return undefined;
  return reviewSchema.safeParse(JSON.parse(Buffer.from(query, 'base64url').toString())).data;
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
