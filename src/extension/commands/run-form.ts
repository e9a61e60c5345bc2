// The form in which a run gets its inputs, its alias, its budget and the run that it follows.
import * as vscode from 'vscode';
import { budgetText, readBudget } from '../../common/budget';
import { explain } from '../../common/problem';
import { shorten } from '../../common/words';
import { aliasProblem, withAlias } from '../../project/workflow-files';
import { isClosed } from '../../protocol/status';
import type { Workflow, WorkflowInput } from '../../workflow/model';
import { answered } from '../messages';
import { isBoard, type ProjectWorkflow } from '../projects/project';
import { oneLine, plainText } from '../wording';
import type { RunChoice } from './run-questions';
import { givenTo } from './run-starter';
import { currentRunOf } from './target';

interface Row {
  label: string;
  detail?: string;
  /** What holds while it has no value. Null if it needs one. */
  fallback: string | null;
  value?: string;
  options?: string[];
  problemWith?(value: string): string | null;
}

interface FilledForm {
  workflow: ProjectWorkflow;
  choice: Pick<RunChoice, 'inputs' | 'budget' | 'after'>;
}

/** Whether a run would be refused for an input that has no value. */
export function lacksInputs(
  workflow: ProjectWorkflow,
  { inputs = [] }: Workflow,
  fresh: boolean,
): boolean {
  const run = currentRunOf(workflow);
  const known = run && !isClosed(run) && !fresh ? (run.inputs ?? {}) : {};
  return inputs.some((input) => input.default === null && !Object.hasOwn(known, input.name));
}

export async function askRunForm(
  workflow: ProjectWorkflow,
  { file, definition }: { file: string; definition: Workflow },
): Promise<FilledForm> {
  const { project, name } = workflow;
  const run = currentRunOf(workflow);
  const given = new Map(run && !isClosed(run) ? Object.entries(givenTo(workflow, definition)) : []);
  const inputs = (definition.inputs ?? []).map((input) => inputRow(input, given.get(input.name)));
  const others = project.workflows.filter((it) => it.name !== name && currentRunOf(it));
  const limit = run?.budget ?? definition.budget;
  const alias: Row = {
    label: 'Run as',
    detail: `A run of its own, known as ${name}@…`,
    fallback: name,
    problemWith: aliasProblem,
  };
  const after: Row = {
    label: 'After',
    detail: 'Wait until that run is done, and start from its result',
    fallback: run?.after ?? 'none',
    options: others.map((it) => it.name),
  };
  const budget: Row = {
    label: 'Budget',
    detail: 'Such as 5, tokens=2M or none',
    fallback: limit ? budgetText(limit) : 'none',
    problemWith: budgetProblem,
  };
  const ofFile = isBoard(workflow)
    ? []
    : [...(workflow.file ? [alias] : []), ...(others.length > 0 ? [after] : [])];
  await fillIn(`Run "${name}"`, [...inputs, ...ofFile, budget]);
  return {
    workflow: alias.value ? project.borrowing(withAlias({ name, file }, alias.value)) : workflow,
    choice: {
      inputs: Object.fromEntries(
        inputs.flatMap(({ label, value }) => (value === undefined ? [] : [[label, value]])),
      ),
      budget: budget.value ? readBudget(budget.value) : undefined,
      after: after.value,
    },
  };
}

function inputRow(
  { name, description, default: fallback, options }: WorkflowInput,
  value: string | undefined,
): Row {
  return {
    label: name,
    detail: description,
    fallback,
    value,
    ...(options.length > 0 && { options }),
  };
}

function budgetProblem(typed: string): string | null {
  try {
    readBudget(typed);
    return null;
  } catch (error) {
    return explain(error);
  }
}

/** Asks for what is missing, and then shows all rows until the person chooses Run. */
async function fillIn(title: string, rows: Row[]): Promise<void> {
  for (const row of rows.filter(
    ({ fallback, value }) => fallback === null && value === undefined,
  )) {
    row.value = await answered(askFor(title, row));
  }
  for (;;) {
    const items = rows.map((row) => ({
      row,
      label: plainText(row.label),
      description: plainText(shorten(oneLine(row.value ?? row.fallback ?? ''), 80)),
      detail: row.detail && plainText(oneLine(row.detail)),
    }));
    const choices = [{ label: '$(play) Run', row: null }, ...items];
    const placeHolder = 'Run, or select a value to change';
    const { row } = await answered(
      vscode.window.showQuickPick(choices, { title, placeHolder, ignoreFocusOut: true }),
    );
    if (!row) return;
    row.value = (await askFor(title, row)) ?? row.value;
  }
}

async function askFor(formTitle: string, row: Row): Promise<string | undefined> {
  const [title, prompt] = [
    `${formTitle}: ${row.label}`,
    row.detail && plainText(oneLine(row.detail)),
  ];
  if (row.options) {
    const items = row.options.map((value) => ({ value, label: plainText(value) }));
    return (
      await vscode.window.showQuickPick(items, { title, placeHolder: prompt, ignoreFocusOut: true })
    )?.value;
  }
  return vscode.window.showInputBox({
    title,
    prompt,
    value: row.value,
    placeHolder: row.fallback ?? undefined,
    ignoreFocusOut: true,
    validateInput: (typed) => (typed === '' ? null : row.problemWith?.(typed)),
  });
}
