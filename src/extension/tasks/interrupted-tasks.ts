/**
 * VS Code forgets an extension's tasks on a reload, and with them the tasks that waited for those.
 * So the next window says which, and offers to run them again without starting anything twice.
 */
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { notify } from '../messages';
import { definitionKey } from './definition';
import type { Resumption } from './run-execution';

const MEMORY_KEY = 'followedTasks';
const MAX_DEPENDENTS = 2;

/** A task that follows a run, or has done so until it succeeded. */
interface KnownTask extends Resumption {
  /** Made of its folder and its definition. */
  key: string;
  folder: string;
  label: string;
}

export class InterruptedTasks implements vscode.Disposable {
  readonly #memory: vscode.Memento;
  readonly #known = new Map<string, KnownTask>();
  /** The tasks of the chain that is being resumed, as the last window left them. */
  readonly #resuming = new Map<string, KnownTask>();
  readonly #subscription = vscode.tasks.onDidEndTaskProcess(({ exitCode }) => {
    // The chain has broken, and what runs next is asked for anew.
    if (exitCode !== 0) this.#resuming.clear();
  });

  constructor(memory: vscode.Memento) {
    this.#memory = memory;
    const earlier = memory.get<KnownTask[]>(MEMORY_KEY, []);
    if (earlier.length > 0) this.#save();
    for (const task of earlier) if (!task.succeeded) this.#announce(task, earlier);
  }

  /** Returns the function to call when the task ends while the window stays. */
  follow(
    task: vscode.Task,
    folder: vscode.WorkspaceFolder,
    runNumber: number,
  ): (success: boolean) => void {
    const key = keyOf(task, folder);
    // A label from tasks.json shows only on the task that VS Code runs.
    const running = vscode.tasks.taskExecutions.find((it) => keyOf(it.task, folder) === key);
    const { name, source } = running?.task ?? task;
    const label = source === task.source ? `${source}: ${name}` : name;
    const followed = { key, folder: folder.uri.toString(), label, runNumber };
    this.#known.set(key, followed);
    this.#save();
    return (success) => {
      if (success) this.#known.set(key, { ...followed, succeeded: true });
      else this.#known.delete(key);
      this.#save();
    };
  }

  /** How far the task had come, if it starts because its chain is resumed. */
  takeResumption(task: vscode.Task, folder: vscode.WorkspaceFolder): Resumption | undefined {
    const key = keyOf(task, folder);
    const known = this.#resuming.get(key);
    this.#resuming.delete(key);
    return known;
  }

  dispose(): void {
    this.#subscription.dispose();
  }

  #save(): void {
    void this.#memory.update(MEMORY_KEY, [...this.#known.values()]);
  }

  /** VS Code does not say which task the person ran: this one, or one that depends on it. */
  #announce(task: KnownTask, all: KnownTask[]): void {
    const { label, runNumber } = task;
    const choices = [...dependentsOf(task).slice(-MAX_DEPENDENTS).reverse(), label];
    const buttons = choices.map((chosen) => {
      const resume = (): Thenable<unknown> => {
        const chain = all.filter((it) => [it.label, ...dependentsOf(it)].includes(chosen));
        for (const each of chain) this.#resuming.set(each.key, each);
        return vscode.commands.executeCommand('workbench.action.tasks.runTask', chosen);
      };
      return [`Resume "${chosen}"`, resume] as const;
    });
    const text = `The task "${label}" ended with the window, so no task that waited for it will start. Its run ${runNumber} was not stopped.`;
    void notify('warning', text, Object.fromEntries(buttons));
  }
}

export function keyOf({ definition }: vscode.Task, folder: vscode.WorkspaceFolder): string {
  return `${folder.uri.toString()} ${definitionKey(definition)}`;
}

const configuredSchema = z.object({
  label: z.string(),
  dependsOn: z.unknown(),
});

/** The labels of all that depend on the task, directly or not. The nearest come first. */
function dependentsOf({ folder, label }: KnownTask): string[] {
  const settings = vscode.workspace.getConfiguration('tasks', vscode.Uri.parse(folder));
  const configured = settings
    .get<unknown[]>('tasks', [])
    .flatMap((task) => configuredSchema.safeParse(task).data ?? []);
  const next = (name: string): string[] =>
    configured
      .filter(({ dependsOn }) => [dependsOn].flat().includes(name))
      .map((task) => task.label);
  const reached = new Set([label]);
  for (const name of reached) for (const dependent of next(name)) reached.add(dependent);
  return [...reached].slice(1);
}
