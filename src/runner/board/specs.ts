import type { BoardSnapshot, BoardTask, TaskFields } from '../../board/task';
import { Problem } from '../../common/problem';
import { singleSpaced } from '../../common/words';
import type { Run } from '../../engine/model';
import { planTask } from '../../plan/from-workflow';
import { branchOf } from '../../plan/names';
import {
  instructionOf,
  programChecksOf,
  workKeyOf,
  type RunHeader,
  type RunSettings,
  type TaskSpec,
  type Work,
} from '../../plan/spec';
import { loadOwnSettings, type OwnSettings } from '../../project/board-settings';

// How a task of the board becomes a task of a run: the template, with its own settings on top.

type Described = Pick<TaskFields, 'subject' | 'description' | 'reopened'>;

export type SettingsByTask = ReadonlyMap<string, OwnSettings | Problem>;

/** Those whose settings the run may need. */
export function tasksInReach({ tasks }: BoardSnapshot, run: Run): BoardTask[] {
  return tasks.filter(({ id, status }) => status !== 'completed' || run.tasks.has(String(id)));
}

export function settingsOf(
  file: string,
  tasks: readonly BoardTask[],
  template: TaskSpec,
  agents: RunSettings['agents'],
): Promise<SettingsByTask> {
  const { work, gates, fixAttempts, timeoutMs, statusNote, onUpstreamChange } = template;
  const written = (fields: object): object =>
    Object.fromEntries(
      Object.entries(fields).filter(([key, value]) => value !== null && key !== 'declared'),
    );
  const defaults = {
    ...(work.kind === 'agent' && written(work.agent)),
    check: programChecksOf(template).map((check) =>
      check.kind === 'command' ? check.command : { ...written(check.agent), prompt: check.prompt },
    ),
    review: gates.some(({ kind }) => kind === 'person'),
    timeout: timeoutMs === null ? 'none' : `${timeoutMs}ms`,
    ...(template.cwd && { cwd: template.cwd }),
    ...(template.budget && { budget: written(template.budget) }),
    ...(!gates.some(({ kind }) => kind === 'changed') && { allowEmpty: true }),
    fixAttempts,
    statusNote,
    onUpstreamChange,
  };
  return loadOwnSettings(file, tasks, { agents, defaults });
}

/** Without its dependencies, and what it inherits. Null if its settings are not valid. */
export function specOf(
  task: BoardTask,
  { template, header, own }: { template: TaskSpec; header: RunHeader; own: SettingsByTask },
): TaskSpec | null {
  const id = String(task.id);
  const settings = own.get(id);
  if (settings instanceof Problem) return null;
  const text = settings?.text ?? promptOf(task);
  const title = singleSpaced(task.subject).slice(0, 200);
  if (template.work.kind !== 'agent') throw new Error('The template is not an agent task.');
  if (!settings) {
    const work = { ...template.work, prompt: text };
    const branch = template.branch && branchOf(header, id);
    return { ...template, id, title, work, workKey: boardWorkKey(work, task), branch };
  }
  const { agent } = template.work;
  const source = {
    texts: new Map([[id, text]]),
    promptFiles: settings.promptFiles,
    workflow: { agents: settings.agents, defaults: agent, mergeConflictAgent: null },
    preferredAgent: agent.agent,
  };
  const spec = planTask({ ...settings.task, id }, source, header);
  return {
    ...spec,
    title: spec.title === id ? title : spec.title,
    workKey: boardWorkKey(spec.work, task),
    resolver: template.resolver,
    hasEnv: spec.hasEnv || template.hasEnv,
    ...(template.runsOn && { runsOn: template.runsOn }),
  };
}

/** It also changes when the task is reopened, or its id comes to name another task. */
export function boardWorkKey(work: Work, task: Described): string {
  if (work.kind === 'none') return '';
  const [text, prompt] = [instructionOf(work), promptOf(task)];
  const isPlain = text === prompt && task.reopened === 0;
  return workKeyOf(work.kind, isPlain ? text : [text, prompt, task.reopened].join('\0'));
}

function promptOf({ subject, description }: Described): string {
  return description.trim() === '' ? subject : `${subject}\n\n${description}`;
}
