/** The rules that involve more than one field. */
import { exceedsBytes, LIMIT_MESSAGES, MAX_PROMPT_BYTES } from './limits';
import { AGENT_NAMES, descriptorOf } from './model';
import type { Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';
import { scalarOf, scalarsOf, type WrittenTask } from './written-tasks';

export const INSTRUCTION_KEYS = ['prompt', 'promptFile', 'run'];

export function checkTasks(
  workflow: Reading,
  tasks: WrittenTask[],
  text: string,
  report: Report,
): void {
  const defaults = workflow.fields?.get('defaults');
  checkMode(defaults, undefined, report);
  checkMode(workflow.fields?.get('mergeConflictAgent'), defaults, report);
  for (const task of tasks) {
    checkInstruction(task, report);
    checkMode(task.reading, defaults, report, task.id);
    warnOfMisreadings(task, text, report);
  }
  checkBranchNames(tasks, report);
}

function checkInstruction({ id, idNode, reading }: WrittenTask, report: Report): void {
  const [first, ...others] = INSTRUCTION_KEYS.flatMap((key) => reading.fields?.get(key)?.key ?? []);
  if (!first) {
    const message = `Task ${quote(id)} has nothing to do. Give it a prompt, a promptFile or a run command.`;
    report.error(idNode, 'missing-prompt', message, { task: id });
    return;
  }
  for (const other of others) {
    const message = `Task ${quote(id)} has both ${quote(first.text)} and ${quote(other.text)}. Keep exactly one of prompt, promptFile and run.`;
    report.error(other, 'conflicting-keys', message, { task: id });
  }
  for (const node of [scalarOf(reading, 'prompt'), scalarOf(reading, 'run')]) {
    if (node && exceedsBytes(node.text, MAX_PROMPT_BYTES)) {
      report.error(node, 'limit', LIMIT_MESSAGES.prompt, { task: id });
    }
  }
}

/** Where the file names no agent, the mode can only be checked when the task starts. */
function checkMode(
  group: Reading | undefined,
  defaults: Reading | undefined,
  report: Report,
  task?: string,
): void {
  const mode = scalarOf(group, 'mode');
  const named = (group?.fields?.get('agent') ?? defaults?.fields?.get('agent'))?.value;
  const agent = AGENT_NAMES.find((name) => name === named);
  const problem = mode && agent && descriptorOf(agent).modes.problem(mode.text.trim());
  if (problem) report.error(mode, 'invalid-mode', problem, { task });
}

function checkBranchNames(tasks: WrittenTask[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { id, reading } of tasks) {
    const name = scalarOf(reading, 'branchName');
    if (!name) continue;
    // On macOS and Windows, names that differ only in case are one branch.
    const owner = owners.get(name.text.toLowerCase());
    if (owner === undefined) owners.set(name.text.toLowerCase(), id);
    else {
      const message = `Task ${quote(owner)} already has the branch ${quote(name.text)}. Give each task its own.`;
      report.error(name, 'duplicate-branch', message, { task: id });
    }
  }
}

/** Valid YAML that probably does not say what was meant, and would only show after paid work. */
function warnOfMisreadings({ id, reading }: WrittenTask, text: string, report: Report): void {
  for (const node of [scalarOf(reading, 'prompt'), scalarOf(reading, 'title')]) {
    if (node?.style === 'plain' && /^ #\w/.test(text.slice(node.end, node.end + 3))) {
      const message =
        'YAML takes " #" for the start of a comment, so the text ends here. Put it in quotes to keep the rest.';
      report.warn({ start: node.end + 1, end: node.end + 3 }, 'cut-by-comment', message, {
        task: id,
      });
    }
  }
  for (const node of scalarsOf(reading, 'outputs')) {
    if (node.style === 'plain' && node.text.includes(', ')) {
      const message = `${quote(node.text)} is read as one path. Write several as [a, b], or put it in quotes if it is one.`;
      report.warn(node, 'comma-in-path', message, { task: id });
    }
  }
}
