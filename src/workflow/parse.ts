import { checkAgents } from './agent-checks';
import { buildWorkflow } from './build';
import { checkGraph, checkTasks, checkValues } from './checks';
import { NO_SETTINGS, type ProjectSettings } from './codedag-settings';
import { checkCombinations, refuseInputs, warnOfBoardFields } from './combinations';
import { checkCommandSizes, hintAtIgnoredFailures } from './commands';
import { checkDeclarations } from './declaration-checks';
import { checkExpressions } from './expression-checks';
import { HandOffs, inlinePrompts } from './hand-offs';
import { LIMIT_MESSAGES, MAX_TASKS } from './limits';
import { warnOfMisreadings } from './misreadings';
import { TEMPLATE_TASK, type Diagnostic, type Workflow } from './model';
import { partialWorkflowOf, withInherited, type PartialWorkflow } from './partial-workflow';
import { adoptAcceptance, readWorkflow, type Reading } from './reading';
import { Report } from './report';
import { checkRunsOn } from './runs-on-checks';
import { workflowSchema } from './schema/workflow-schema';
import { withPastingAdvice } from './syntax/pasted-text';
import { readTree } from './syntax/read-tree';
import { LineIndex, MAX_FAULTS, type Mapping, type SyntaxFault } from './syntax/tree';
import { collectTasks, type WorkflowText, type WrittenTask } from './written-tasks';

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
export interface WrittenWorkflow extends WorkflowText {
  /** Null for a file that holds only comments and space. */
  root: Mapping | null;
  reading: Reading;
  tasks: WrittenTask[];
}

interface ParseOptions {
  forBoard?: boolean;
  /** They give the file its defaults, and an error in them is an error of the file. */
  settings?: ProjectSettings;
}

const NO_TASKS =
  'This workflow has no tasks. List at least one under "tasks", with an id and a prompt.';
const BOARD_HAS_TASKS =
  'The settings of the board have no "tasks". Remove them, and add tasks with `plait board create "What to do"`.';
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
export function parseWorkflow(
  typed: string,
  { forBoard = false, settings = NO_SETTINGS }: ParseOptions = {},
): ParsedWorkflow {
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

  const report = new Report(lines, settings.diagnostics);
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
  const data = checkValues(workflowSchema, reading, text, report);
  const tasks = collectTasks(reading, { text, lines }, report);
  checkTasks(reading, tasks, report);
  checkDeclarations(reading, text, report);
  checkAgents(reading, tasks, settings, report);
  checkCombinations(reading, tasks, report);
  checkExpressions(reading, tasks, text, report);
  checkRunsOn(reading, tasks, text, report);
  (forBoard ? refuseInputs : warnOfBoardFields)(reading, report);
  warnOfMisreadings(reading, tasks, text, report);
  hintAtIgnoredFailures(reading, tasks, report);
  checkCommandSizes(reading, tasks, report);
  checkGraph(tasks, report);
  const handOffs = new HandOffs(tasks, report);
  handOffs.warnOfOverlaps();
  handOffs.warnOfMissingDependencies(inlinePrompts(tasks, text));

  const listed = forBoard ? [{ id: TEMPLATE_TASK, dependencies: [] }] : tasks;
  return {
    workflow:
      data && !report.hasErrors
        ? buildWorkflow(withInherited(data, settings.inherited), listed)
        : null,
    diagnostics: report.diagnostics(),
    partial: list && !list.items ? null : partialWorkflowOf(reading, tasks, lines),
    written: { text, lines, root, reading, tasks },
  };
}

function unreadable(faults: SyntaxFault[], lines: LineIndex): ParsedWorkflow {
  const report = new Report(lines);
  let lastLine = 0;
  for (const fault of faults.toSorted((a, b) => a.start - b.start)) {
    // One typo often causes several errors on its line.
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
