import { buildWorkflow } from './build-workflow';
import { checkGraph } from './check-graph';
import { checkTasks } from './check-tasks';
import { checkValues } from './check-values';
import { adoptAcceptance } from './codedag';
import { HandOffs, inlinePrompts } from './hand-offs';
import { LIMIT_MESSAGES, MAX_TASKS } from './limits';
import { TEMPLATE_TASK, type Diagnostic, type Workflow } from './model';
import { partialWorkflowOf, type PartialWorkflow } from './partial-workflow';
import { readWorkflow, type Reading } from './reading';
import { Report } from './report';
import { LineIndex } from './syntax/line-index';
import { withPastingAdvice } from './syntax/pasted-text';
import { readTree } from './syntax/read-tree';
import { MAX_FAULTS, type Mapping, type SyntaxFault } from './syntax/tree';
import { collectTasks, type Source, type WrittenTask } from './written-tasks';

export interface ParsedWorkflow {
  /** Null if and only if there is an error. */
  workflow: Workflow | null;
  /** In file order. Those that need other files come from `loadWorkflow`. */
  diagnostics: Diagnostic[];
  /** Null when the text cannot be read as a mapping with a list of tasks. */
  partial: PartialWorkflow | null;
  /** Null when the text cannot be read as a mapping. */
  written: WrittenWorkflow | null;
}

/** Where everything is. Offsets are into `text`, which has no byte order mark. */
export interface WrittenWorkflow extends Source {
  /** Null for a file that holds only comments and space. */
  root: Mapping | null;
  reading: Reading;
  tasks: WrittenTask[];
}

const NO_TASKS =
  'This workflow has no tasks. List at least one under "tasks", with an id and a prompt.';
const BOARD_HAS_TASKS =
  'The settings of the board have no "tasks". Remove them, and add tasks with `plait board create`.';
const NOT_A_MAPPING =
  'A workflow is a mapping with a list under "tasks". Start the file with "tasks:".';
const EMPTY: Mapping = {
  kind: 'mapping',
  flow: false,
  entries: [],
  start: 0,
  end: 0,
};

/**
 * Reads YAML or JSON, and reports every problem at once. It never throws. The board's settings list
 * no tasks, and give a workflow whose one task is a template.
 */
export function parseWorkflow(typed: string, { forBoard = false } = {}): ParsedWorkflow {
  const text = typed.replace(/^\uFEFF/, '').replace(/\r(?!\n)/g, '\n');
  const lines = new LineIndex(text);
  const tree = readTree(text);
  if ('faults' in tree) {
    return unreadable(withPastingAdvice(text, tree.faults.slice(0, MAX_FAULTS)), lines);
  }
  const { root } = tree;
  if (root && root.kind !== 'mapping') {
    return unreadable([{ ...root, code: 'syntax', message: NOT_A_MAPPING }], lines);
  }

  const report = new Report(lines);
  const reading = readWorkflow(root ?? EMPTY, report);
  const list = reading.fields?.get('tasks');
  const tooMany = list?.items?.[MAX_TASKS];
  if (tooMany) {
    return unreadable([{ ...tooMany.node, code: 'limit', message: LIMIT_MESSAGES.tasks }], lines);
  }
  const listsTasks = list && list.items?.length !== 0;
  if (forBoard && listsTasks) report.error(list.key ?? EMPTY, 'board-tasks', BOARD_HAS_TASKS);
  if (!forBoard && !listsTasks) report.error(list?.key ?? EMPTY, 'no-tasks', NO_TASKS);

  adoptAcceptance(reading, report);
  const data = checkValues(reading, report);
  const tasks = collectTasks(reading, { text, lines }, report);
  checkTasks(reading, tasks, text, report);
  checkGraph(tasks, report);
  const handOffs = new HandOffs(tasks, report);
  handOffs.warnOfOverlaps();
  handOffs.warnOfMissingDependencies(inlinePrompts(tasks, text));

  const listed = forBoard ? [{ id: TEMPLATE_TASK, dependencies: [] }] : tasks;
  return {
    workflow: data && !report.hasErrors ? buildWorkflow(data, listed) : null,
    diagnostics: report.diagnostics(),
    partial: list && !list.items ? null : partialWorkflowOf(reading, tasks, lines),
    written: { text, lines, root, reading, tasks },
  };
}

function unreadable(faults: SyntaxFault[], lines: LineIndex): ParsedWorkflow {
  const report = new Report(lines);
  let lastLine = 0;
  for (const fault of faults.toSorted((a, b) => a.start - b.start)) {
    // One slip often trips the parser several times on its line.
    const { line } = lines.positionOf(fault.start);
    if (line > lastLine) report.error(fault, fault.code, fault.message);
    lastLine = line;
  }
  return {
    workflow: null,
    diagnostics: report.diagnostics(),
    partial: null,
    written: null,
  };
}
