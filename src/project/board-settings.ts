import { existsSync } from 'node:fs';
import { hasSettings, type BoardTask, type TaskSettings } from '../board/task';
import { Problem } from '../common/problem';
import type { AgentDeclarations, BoardRules, WorkflowTask } from '../workflow/model';
import { fold, quote, readBoolean } from '../workflow/spelling';
import type { LoadedWorkflow } from './load';

// The parser is loaded only if there is something to parse, which keeps board commands quick.

/** The workflow's one task is the template for those of the board. No file means no settings. */
export async function loadBoardSettings(file: string): Promise<LoadedWorkflow> {
  const { loadWorkflow } = await import('./load');
  return loadWorkflow(file, null, { forBoard: true, text: existsSync(file) ? undefined : '' });
}

/** A mistake in the file stops no one from adding a task. But agents' tasks are then held. */
export async function loadBoardRules(file: string): Promise<BoardRules> {
  if (!existsSync(file)) return { ids: 'sequential', followUps: 'run' };
  const { workflow, written } = await loadBoardSettings(file);
  const valueOf = (key: keyof BoardRules): unknown => written?.reading.fields?.get(key)?.value;
  const followUps = valueOf('followUps') ?? (workflow ? 'run' : 'propose');
  return {
    ids: valueOf('ids') === 'unique' ? 'unique' : 'sequential',
    followUps: followUps === 'run' ? 'run' : 'propose',
  };
}

/** A task of the board, read as a task of a workflow. */
export interface OwnSettings {
  task: WorkflowTask;
  /** Its own prompt or command. Null if its subject and description are the prompt. */
  text: string | null;
  promptFiles: LoadedWorkflow['promptFiles'];
  agents: AgentDeclarations;
}

type WithSettings = Pick<BoardTask, 'id' | 'plait'>;

const WORK_KEYS = new Set(['prompt', 'details', 'promptfile', 'run']);
const GRAPH_KEYS = new Set(['id', 'dependencies', 'dependson', 'needs', 'foreach']);

/**
 * By id, for those of the tasks that have settings. `file` holds the board's, and is where a
 * `promptFile` is looked for. `shared` is as a workflow would write it.
 */
export async function loadOwnSettings(
  file: string,
  tasks: readonly WithSettings[],
  shared: { agents: AgentDeclarations | undefined; defaults: object },
): Promise<Map<string, OwnSettings | Problem>> {
  const found = new Map<string, OwnSettings | Problem>();
  const refuse = ({ id }: WithSettings, why: string): void => {
    const cause = `The settings of task ${id} are not valid. ${why}`;
    const problem = new Problem(
      'invalid-setting',
      cause,
      'They are under "plait" in its file.',
      'invalid',
    );
    if (!found.has(String(id))) found.set(String(id), problem);
  };
  let rest = tasks.filter(hasSettings);
  for (const task of rest) {
    const mistake = boardMistakeIn(task.plait);
    if (mistake) refuse(task, mistake);
  }

  // One task's error leaves the others without a reading, so they are read again without it.
  while ((rest = rest.filter(({ id }) => !found.has(String(id)))).length > 0) {
    const { loadWorkflow } = await import('./load');
    const lines = rest.map((task) => JSON.stringify(asWorkflowTask(task)));
    const text = `${JSON.stringify(shared).slice(0, -1)}, "tasks": [\n${lines.join(',\n')}]}`;
    const { workflow, diagnostics, texts, promptFiles } = await loadWorkflow(file, null, { text });
    for (const { line, message } of diagnostics.filter(({ severity }) => severity === 'error')) {
      const task = rest[line - 2];
      for (const each of task ? [task] : rest) refuse(each, message);
    }
    for (const [index, task] of workflow?.tasks.entries() ?? []) {
      const { id = '', plait = {} } = rest[index] ?? {};
      const own = hasOwnWork(plait) ? (texts.get(task.id) ?? '') : null;
      found.set(String(id), { task, text: own, promptFiles, agents: shared.agents ?? {} });
    }
  }
  return found;
}

/** The same for a client, which has no run to take the defaults from. */
export async function readOwnSettings(
  file: string,
  tasks: readonly WithSettings[],
): Promise<Map<string, OwnSettings | Problem>> {
  if (!tasks.some(hasSettings)) return new Map();
  const { workflow } = await loadBoardSettings(file);
  const defaults = { agent: workflow?.defaults.agent ?? undefined };
  return loadOwnSettings(file, tasks, { agents: workflow?.agents, defaults });
}

function hasOwnWork(settings: TaskSettings): boolean {
  return Object.keys(settings).some((key) => WORK_KEYS.has(fold(key)));
}

function asWorkflowTask({ id, plait }: WithSettings): object {
  const fields = Object.entries(plait).filter(([key]) => fold(key) !== 'manual');
  const work = !hasOwnWork(plait) && { prompt: 'Its subject and description.' };
  return { id: String(id), ...work, ...Object.fromEntries(fields) };
}

function boardMistakeIn(settings: TaskSettings): string | null {
  for (const [key, value] of Object.entries(settings)) {
    if (GRAPH_KEYS.has(fold(key))) {
      return `${quote(key)} is no setting: the board has "id" and "blockedBy" for that. Remove it.`;
    }
    // Otherwise whoever may file a task could leave the container that the board's tasks run in.
    if (fold(key) === 'runson') {
      return `${quote(key)} cannot be set for one task. Remove it, and put it under "defaults" in .plait/board.yaml.`;
    }
    if (fold(key) === 'manual' && readBoolean(String(value)) === undefined) {
      return `${quote(key)} must be true or false.`;
    }
  }
  return null;
}
