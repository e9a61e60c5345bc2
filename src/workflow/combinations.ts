/** Fields that are valid alone, but cannot do what they say beside the others. */
import { WORKFLOW_FIELDS } from './fields';
import type { Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';
import type { TextSpan } from './syntax/tree';
import { scalarsOf, type WrittenTask } from './written-tasks';

export function checkCombinations(workflow: Reading, tasks: WrittenTask[], report: Report): void {
  for (const task of tasks) checkUpstreamPolicy(task, report);
  checkSetupInputs(workflow.fields?.get('workspace'), report);
  checkIntegration(workflow, report);
}

export function warnOfBoardFields({ fields }: Reading, report: Report): void {
  for (const [key, field] of fields ?? []) {
    if (!WORKFLOW_FIELDS.find(key)?.boardOnly) continue;
    const message = `"${key}" is a setting of the task board, and has no effect here. Move it to .plait/board.yaml.`;
    report.warn(keyOf(field), 'no-effect', message);
  }
}

function checkUpstreamPolicy({ id, reading }: WrittenTask, report: Report): void {
  const policy = reading.fields?.get('onUpstreamChange');
  if (!policy || policy.value === 'redo' || !reading.fields?.has('run')) return;
  const message = `Task ${quote(id)} is a command, which always runs again, so "onUpstreamChange" has no effect. Remove it.`;
  report.warn(keyOf(policy), 'no-effect', message, { task: id });
}

function checkSetupInputs(workspace: Reading | undefined, report: Report): void {
  const inputs = workspace?.fields?.get('setupInputs');
  if (!inputs || workspace?.fields?.has('setup')) return;
  if (scalarsOf(workspace, 'setupInputs').length === 0) return;
  const message =
    '"setupInputs" has no effect without "setup". Add the command that reads these files, such as "setup: npm ci".';
  report.warn(keyOf(inputs), 'no-effect', message);
}

function checkIntegration({ fields }: Reading, report: Report): void {
  const integration = fields?.get('integration');
  if (integration?.value !== false) return;
  if (fields?.get('executionMode')?.value === 'shared-workspace') {
    const message =
      'In a shared workspace all tasks change the same files, so their results cannot be kept apart. Remove "integration: false", or "executionMode".';
    report.error(integration.node, 'conflicting-keys', message);
  }
  const review = fields?.get('finalReview');
  if (review?.value === true) {
    const message =
      'With "integration: false" there is no joined result, so nothing stops for a final review. To review each task, put "review: true" under "defaults".';
    report.warn(keyOf(review), 'no-effect', message);
  }
}

function keyOf({ key, node }: Reading): TextSpan {
  return key ?? node;
}
