/**
 * VS Code forgets an extension's tasks on a reload, and with them the tasks that waited for those.
 * So the next window says which, and offers to run them again without starting anything twice.
 */
import * as vscode from 'vscode';
import * as z from 'zod';
import { notify } from '../messages';
import { definitionKey } from './definition';

const MEMORY_KEY = 'followedTasks';
const MAX_BUTTONS = 3;

/** A task that follows a run. `key` is made of its folder and its definition. */
interface FollowedTask {
  key: string;
  folder: string;
  label: string;
  runNumber: number;
}

export class InterruptedTasks {
  readonly #memory: vscode.Memento;
  readonly #followed = new Set<FollowedTask>();
  /** The runs that tasks are to follow again, by their key. */
  readonly #resuming = new Map<string, number>();

  constructor(memory: vscode.Memento) {
    this.#memory = memory;
    const interrupted = memory.get<FollowedTask[]>(MEMORY_KEY, []);
    if (interrupted.length > 0) this.#save();
    for (const task of interrupted) this.#announce(task, interrupted);
  }

  /** Returns the function to call when the task has ended as it should. */
  follow(task: vscode.Task, folder: vscode.WorkspaceFolder, runNumber: number): () => void {
    const key = keyOf(task, folder);
    // A label from tasks.json shows only on the task that VS Code runs.
    const running = vscode.tasks.taskExecutions.find((it) => keyOf(it.task, folder) === key);
    const { name, source } = running?.task ?? task;
    const label = source === task.source ? `${source}: ${name}` : name;
    const followed = { key, folder: folder.uri.toString(), label, runNumber };
    this.#followed.add(followed);
    this.#save();
    return () => {
      this.#followed.delete(followed);
      this.#save();
    };
  }

  /** The run that this task is to follow again, once. */
  takeRun(task: vscode.Task, folder: vscode.WorkspaceFolder): number | undefined {
    const key = keyOf(task, folder);
    const runNumber = this.#resuming.get(key);
    this.#resuming.delete(key);
    return runNumber;
  }

  #save(): void {
    void this.#memory.update(MEMORY_KEY, [...this.#followed]);
  }

  #announce(task: FollowedTask, all: FollowedTask[]): void {
    const { label, runNumber } = task;
    const buttons = tasksToResume(task)
      .slice(0, MAX_BUTTONS)
      .map((chosen) => {
        const resume = (): Thenable<unknown> => {
          for (const other of all.filter((it) => tasksToResume(it).includes(chosen))) {
            this.#resuming.set(other.key, other.runNumber);
          }
          return vscode.commands.executeCommand('workbench.action.tasks.runTask', chosen);
        };
        return [`Resume "${chosen}"`, resume] as const;
      });
    const text = `The task "${label}" ended with the window, so no task that waited for it will start. Its run ${runNumber} was not stopped.`;
    void notify('warning', text, Object.fromEntries(buttons));
  }
}

function keyOf({ definition }: vscode.Task, folder: vscode.WorkspaceFolder): string {
  return `${folder.uri.toString()} ${definitionKey(definition)}`;
}

const configuredSchema = z.object({
  label: z.string(),
  dependsOn: z.union([z.string().transform((one) => [one]), z.array(z.unknown())]),
});

/** VS Code does not say which task the person ran. It is one that depends on this, or else this. */
function tasksToResume({ folder, label }: FollowedTask): string[] {
  const settings = vscode.workspace.getConfiguration('tasks', vscode.Uri.parse(folder));
  const configured = settings
    .get<unknown[]>('tasks', [])
    .flatMap((task) => configuredSchema.safeParse(task).data ?? []);
  const dependentsOf = (name: string): string[] =>
    configured.filter(({ dependsOn }) => dependsOn.includes(name)).map((task) => task.label);
  const reached = new Set([label]);
  for (const name of reached) for (const dependent of dependentsOf(name)) reached.add(dependent);
  return reached.size > 1 ? [...reached].slice(1) : [label];
}
