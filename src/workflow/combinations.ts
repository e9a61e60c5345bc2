/** Fields that are valid alone, but cannot do what they say beside the others. */
import { WORKFLOW_FIELDS } from './fields';
import type { Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';
import {
  headOf,
  isSharedWorkspace,
  keyOf,
  reviewersOf,
  scalarsOf,
  type WrittenTask,
} from './written-tasks';

export function checkCombinations(workflow: Reading, tasks: WrittenTask[], report: Report): void {
  for (const task of tasks) {
    checkUpstreamPolicy(task, report);
    checkCandidates(task, report);
  }
  checkSharedWorkspace(workflow, tasks, report);
  checkFinalFix(workflow, report);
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

export function refuseInputs({ fields }: Reading, report: Report): void {
  const inputs = fields?.get('inputs');
  const message = 'The board takes no inputs. Remove them, and put what varies into its tasks.';
  if (inputs) report.error(keyOf(inputs), 'board-inputs', message);
}

function checkUpstreamPolicy({ id, reading }: WrittenTask, report: Report): void {
  const policy = reading.fields?.get('onUpstreamChange');
  if (!policy || policy.value === 'redo' || !reading.fields?.has('run')) return;
  const message = `Task ${quote(id)} is a command, which always runs again, so "onUpstreamChange" has no effect. Remove it.`;
  report.warn(keyOf(policy), 'no-effect', message, { task: id });
}

function checkCandidates({ id, reading }: WrittenTask, report: Report): void {
  const [candidates, choose] = [reading.fields?.get('candidates'), reading.fields?.get('choose')];
  if (choose && !candidates) {
    const message = `Task ${quote(id)} has no candidates to choose among. Add them, as in "candidates: 3".`;
    report.warn(keyOf(choose), 'no-effect', message, { task: id });
  }
  if (candidates?.items && reading.fields?.has('run')) {
    const message = `Task ${quote(id)} is a command, so its candidates have no agent. Give their number, as in "candidates: 3".`;
    report.error(keyOf(candidates), 'conflicting-keys', message, { task: id });
  }
}

/** These need a worktree besides the user's checkout. */
function checkSharedWorkspace(workflow: Reading, tasks: WrittenTask[], report: Report): void {
  if (!isSharedWorkspace(workflow)) return;
  for (const { role, reading, task } of reviewersOf(workflow, tasks)) {
    if (role !== 'check') continue;
    const message =
      'In a shared workspace an agent cannot be a check, because what it writes could not be dropped. Make it a task of its own, or remove "executionMode".';
    report.error(headOf(reading), 'conflicting-keys', message, { task });
  }
  for (const { id, reading } of tasks) {
    const candidates = reading.fields?.get('candidates');
    const message =
      'In a shared workspace all candidates would change the same files. Remove "candidates", or "executionMode".';
    if (candidates) report.error(keyOf(candidates), 'conflicting-keys', message, { task: id });
  }
}

function checkFinalFix({ fields }: Reading, report: Report): void {
  const fix = fields?.get('finalFix');
  if (!fix) return;
  if (fields?.get('integration')?.value === false) {
    const message =
      'With "integration: false" there is no joined result to fix. Put the check under "defaults", so that each task fixes its own work.';
    report.warn(keyOf(fix), 'no-effect', message);
  } else if (!fields?.get('finalCheck')?.items?.length) {
    const message =
      '"finalFix" has no effect without "finalCheck". Add one, such as "finalCheck: npm test".';
    report.warn(keyOf(fix), 'no-effect', message);
  }
}

function checkSetupInputs(workspace: Reading | undefined, report: Report): void {
  const inputs = workspace?.fields?.get('setupInputs');
  if (!inputs || workspace?.fields?.has('setup')) return;
  if (scalarsOf(workspace, 'setupInputs').length === 0) return;
  const message =
    '"setupInputs" has no effect without "setup". Add the command that reads these files, such as "setup: npm ci".';
  report.warn(keyOf(inputs), 'no-effect', message);
}

function checkIntegration(workflow: Reading, report: Report): void {
  const { fields } = workflow;
  const integration = fields?.get('integration');
  if (integration?.value !== false) return;
  if (isSharedWorkspace(workflow)) {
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
