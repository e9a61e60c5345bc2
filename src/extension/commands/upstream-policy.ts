import * as vscode from 'vscode';
import { listed } from '../../common/words';
import type { TaskStatus } from '../../protocol/status';
import { downstreamOf } from '../../workflow/graph';
import { UPSTREAM_POLICIES, type UpstreamPolicy } from '../../workflow/model';
import { oneLine, plainText } from '../wording';
import type { TaskTarget } from './target';

// What becomes of the agents' work when a command changes what they inherit.

/** The button that leads to `pickPolicy`. */
export const CHOOSE_POLICY = 'Later Tasks...';

const POLICIES: Record<UpstreamPolicy, { label: string; detail: string; outcome: string }> = {
  update: {
    label: '$(sync) Update the Work',
    detail: 'A new session brings it in line with what has changed.',
    outcome: 'updated by a new session',
  },
  keep: {
    label: '$(pass) Keep It If It Passes',
    detail: 'No model call, unless it conflicts or fails its checks.',
    outcome: 'kept if it passes its checks, or else updated',
  },
  redo: {
    label: '$(redo) Start Afresh',
    detail: 'As with Redo: a new session gets only the prompt, and your revisions are dropped.',
    outcome: 'done afresh, without your revisions',
  },
};

/** Leaving it keeps `chosen`, so that the question that led here loses nothing. */
export async function pickPolicy(
  tasks: { id: string }[],
  chosen: UpstreamPolicy | undefined,
): Promise<UpstreamPolicy | undefined> {
  const items = UPSTREAM_POLICIES.map((policy) => ({ ...POLICIES[policy], policy }));
  const options = {
    title: plainText(`What becomes of the work of ${listed(tasks.map(quotedId))}?`),
    placeHolder: 'For this time only. The workflow sets it with onUpstreamChange.',
  };
  return (await vscode.window.showQuickPick(items, options))?.policy ?? chosen;
}

export function hasAgentWork({ agent, state, workedMs }: TaskStatus): boolean {
  return agent !== null && state !== 'skipped' && workedMs > 0;
}

export function laterAgentWork({ run, task }: TaskTarget): TaskStatus[] {
  const downstream = downstreamOf(run.tasks, [task.id]);
  return run.tasks.filter((later) => downstream.has(later.id) && hasAgentWork(later));
}

/** Empty without tasks. */
export function laterTasksText(tasks: TaskStatus[], chosen: UpstreamPolicy | undefined): string {
  return tasks.length > 0 ? `Later tasks follow. ${policyText(tasks, chosen)}` : '';
}

/** One sentence for each policy that these tasks have. */
export function policyText(tasks: TaskStatus[], chosen: UpstreamPolicy | undefined): string {
  const sentences = UPSTREAM_POLICIES.flatMap((policy) => {
    const ids = tasks.filter((task) => (chosen ?? task.onUpstreamChange) === policy).map(quotedId);
    return ids.length > 0 ? `The work of ${listed(ids)} is ${POLICIES[policy].outcome}.` : [];
  });
  return sentences.join(' ');
}

function quotedId({ id }: { id: string }): string {
  return `"${oneLine(id)}"`;
}
