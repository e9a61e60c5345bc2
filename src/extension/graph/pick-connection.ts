import * as vscode from 'vscode';
import type { Edge } from '../../workflow/edits/graph-edit';
import { dependentsOf, downstreamOf, upstreamOf } from '../../workflow/graph';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import { answered } from '../messages';
import { literal } from '../wording';

/** Offers the tasks that `id` can be connected to without closing a cycle. */
export async function pickConnection(
  { tasks }: PartialWorkflow,
  id: string,
  side: 'upstream' | 'downstream',
): Promise<Edge> {
  const upwards = side === 'upstream';
  const cyclic = (upwards ? downstreamOf : upstreamOf)(tasks, [id]);
  const connected = upwards
    ? tasks.find((task) => task.id === id)?.dependencies
    : dependentsOf(tasks).get(id);
  const excluded = new Set([id, ...cyclic, ...(connected ?? [])]);
  const items = tasks
    .filter((task) => !excluded.has(task.id))
    .map(({ id: other, fields: { title } }) => ({
      edge: upwards ? { from: other, to: id } : { from: id, to: other },
      label: literal(other),
      description: typeof title === 'string' ? literal(title) : undefined,
    }));

  const question = upwards
    ? `Select a task for ${id} to depend on`
    : `Select a task to depend on ${id}`;
  const placeHolder =
    items.length > 0 ? question : 'Every other task is connected already, or would make a cycle';
  const options = { placeHolder, matchOnDescription: true };
  return (await answered(vscode.window.showQuickPick(items, options))).edge;
}
