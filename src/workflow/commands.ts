/** The commands and variables of a workflow: the texts that go to the system as they are. */
import { bytesOf, exceedsBytes, LIMIT_MESSAGES, MAX_ARGUMENT_BYTES, MAX_ENV_BYTES } from './limits';
import type { Reading } from './reading';
import type { Report } from './report';
import { goesOnAfterFailure } from './shell-script';
import type { Scalar } from './syntax/tree';
import { scalarOf, scalarsOf, type WrittenTask } from './written-tasks';

interface WrittenCommand {
  kind: 'run' | 'check' | 'setup';
  node: Scalar;
  task?: string;
}

/** What `failingFast` puts before a check of several lines. */
const CHECK_PREFIX = 'set -e; ';
/** The system also stores a NUL and a pointer for each variable. */
const VARIABLE_OVERHEAD = 9;

export function commandsOf(workflow: Reading, tasks: WrittenTask[]): WrittenCommand[] {
  const as = (
    kind: WrittenCommand['kind'],
    nodes: (Scalar | undefined)[],
    task?: string,
  ): WrittenCommand[] => nodes.flatMap((node) => (node ? [{ kind, node, task }] : []));
  return [
    ...as('setup', [scalarOf(workflow.fields?.get('workspace'), 'setup')]),
    ...as('check', scalarsOf(workflow.fields?.get('defaults'), 'check')),
    ...as('check', scalarsOf(workflow, 'finalCheck')),
    ...tasks.flatMap(({ id, reading }) => [
      ...as('run', [scalarOf(reading, 'run')], id),
      ...as('check', scalarsOf(reading, 'check'), id),
    ]),
  ];
}

/** Only a check stops at its first failing line by itself. */
export function hintAtIgnoredFailures(
  workflow: Reading,
  tasks: WrittenTask[],
  report: Report,
): void {
  for (const { kind, node, task } of commandsOf(workflow, tasks)) {
    if (kind === 'check' || node.text.length > MAX_ARGUMENT_BYTES) continue;
    if (!goesOnAfterFailure(node.text)) continue;
    const message =
      'This command goes on after a line fails, and only its last line decides whether it passed. Start it with "set -e" to stop at the first failure.';
    report.hint(node, 'ignored-failure', message, { task, fix: { startWith: 'set -e' } });
  }
}

/** The `env` of a task or of `defaults`. */
export function variablesOf(group: Reading | undefined): { name: string; node: Scalar }[] {
  const fields = [...(group?.fields?.get('env')?.fields ?? [])];
  return fields.flatMap(([name, { node }]) => (node.kind === 'scalar' ? [{ name, node }] : []));
}

/** A command or variable that is too long would fail only when its task starts. */
export function checkCommandSizes(workflow: Reading, tasks: WrittenTask[], report: Report): void {
  for (const { kind, node, task } of commandsOf(workflow, tasks)) {
    const added = kind === 'check' && node.text.trim().includes('\n') ? CHECK_PREFIX.length : 0;
    if (exceedsBytes(node.text, MAX_ARGUMENT_BYTES - added)) {
      report.error(node, 'limit', LIMIT_MESSAGES.command, { task });
    }
  }

  const defaults = workflow.fields?.get('defaults');
  const inherited = checkVariables(defaults, report);
  const inheritedBytes = [...inherited.values()].reduce((sum, bytes) => sum + bytes, 0);
  const refuse = (group: Reading | undefined, task?: string): void => {
    const key = group?.fields?.get('env')?.key;
    if (key) report.error(key, 'limit', LIMIT_MESSAGES.env, { task });
  };
  if (inheritedBytes > MAX_ENV_BYTES) refuse(defaults);
  for (const { id, reading } of tasks) {
    let total = inheritedBytes;
    for (const [name, bytes] of checkVariables(reading, report, id)) {
      total += bytes - (inherited.get(name) ?? 0);
    }
    if (total > MAX_ENV_BYTES && inheritedBytes <= MAX_ENV_BYTES) refuse(reading, id);
  }
}

/** Returns the room that each takes. One that is refused by itself is not counted again. */
function checkVariables(
  group: Reading | undefined,
  report: Report,
  task?: string,
): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { name, node } of variablesOf(group)) {
    const bytes = bytesOf(`${name}=${node.text}`);
    if (bytes > MAX_ARGUMENT_BYTES) report.error(node, 'limit', LIMIT_MESSAGES.variable, { task });
    else sizes.set(name, bytes + VARIABLE_OVERHEAD);
  }
  return sizes;
}
