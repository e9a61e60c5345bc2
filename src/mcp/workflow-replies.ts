import { cutAt, shorten } from '../common/words';
import type { LoadedWorkflow } from '../project/load';
import type { WorkflowFile } from '../project/workflow-files';
import type { Preview } from '../protocol/replies';
import { allTasksOf, type RunState, type RunStatus, type TaskStatus } from '../protocol/status';
import type { Diagnostic } from '../workflow/model';
import { fitting, offsetOf, PAGE_LENGTH, pageOfItems } from './replies';

const MESSAGE_LENGTH = 500;
const WARNINGS_SHOWN = 3;

export function validationPage(
  { name, file }: WorkflowFile,
  { workflow, diagnostics }: LoadedWorkflow,
  cursor: string | undefined,
): object {
  const { page, next } = pageOfItems(diagnostics, cursor, briefDiagnostic);
  const taskCount = workflow?.tasks.length;
  return { ok: !!workflow, workflow: name, file, taskCount, diagnostics: page, next_cursor: next };
}

/** `state` is null for a dry run. */
export function previewReply(preview: Preview, state: RunState | null): object {
  const { workflow, runNumber, fresh, baseMoved, warnings } = preview;
  const affected = preview.tasks.filter(({ action }) => action !== 'keep');
  return {
    workflow,
    runNumber,
    fresh,
    state,
    baseMoved,
    kept: preview.tasks.length - affected.length,
    affected: affected.length,
    tasks: fitting(affected, ({ id, action, why }) => ({ id, action, why })),
    warnings: warnings.slice(0, WARNINGS_SHOWN).map(briefDiagnostic),
  };
}

export function overviewPage(
  files: WorkflowFile[],
  runs: RunStatus[],
  cursor: string | undefined,
): object {
  const states = new Map<string, RunState | null>(files.map(({ name }) => [name, null]));
  for (const { workflow, state } of runs) states.set(workflow, state);
  const { page, next } = pageOfItems([...states], cursor, ([workflow, state]) => ({
    workflow,
    state,
  }));
  return { workflows: page, next_cursor: next };
}

export function statusPage(status: RunStatus, cursor?: string): object {
  const { workflow, runNumber, state, tasks, integration } = status;
  const counts: Record<string, number> = {};
  for (const task of tasks) counts[task.state] = (counts[task.state] ?? 0) + 1;
  const { page, next } = pageOfItems(allTasksOf(status), cursor, briefTask);
  const { branch } = integration;
  return { workflow, runNumber, state, branch, counts, tasks: page, next_cursor: next };
}

/** Logs are read from their end, where the news is. */
export function logPage(log: string, cursor: string | undefined): string {
  const end = cursor ? offsetOf(cursor, log.length) : log.length;
  if (end <= PAGE_LENGTH) return log.slice(0, end) || '[No output yet.]';
  const start = cutAt(log, end - PAGE_LENGTH);
  return `[For earlier output, call again with the cursor "${start}".]\n${log.slice(start, end)}`;
}

function briefTask({ id, state, reason, message, lastMessage }: TaskStatus): object {
  return {
    id,
    state,
    ...(reason !== null && { reason }),
    ...(message !== null && { message: shorten(message, MESSAGE_LENGTH) }),
    ...(lastMessage !== null && { lastMessage: shorten(lastMessage, MESSAGE_LENGTH) }),
  };
}

function briefDiagnostic({ severity, code, message, line, column }: Diagnostic): object {
  return { severity, code, message: shorten(message, MESSAGE_LENGTH), line, column };
}
