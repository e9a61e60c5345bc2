import type * as vscode from 'vscode';
import * as z from 'zod';
import { readLastId } from '../../board/files';
import { isRunOwner } from '../../board/session';
import type { GraphDocument, HostMessage, SourceMessage } from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import type { GraphSource } from '../graph/graph-source';
import type { Project } from '../projects/project';
import { deleteTasks } from './delete-tasks';
import { connect, disconnect, duplicate, place } from './gestures';
import { openBoardFile } from './open-file';
import { commandsOn, detailsOf, groupOf, idsOf, ownName, TASK_COMMANDS } from './standing';
import { failedReading, watchBoard, type BoardReading } from './watch-board';

const textSchema = z.object({ title: z.string(), description: z.string() }).partial();

/** The board in the graph editor. There is nothing to save: a gesture goes straight to its files. */
export class BoardSource implements GraphSource {
  readonly commands = [...TASK_COMMANDS, 'board.openSettings'];
  readonly #project: Project;
  readonly #post: (message: HostMessage) => void;
  readonly #watch: vscode.Disposable;
  #document: GraphDocument | undefined;
  #handled = 0;
  /** One after another, so that an older reading never follows a newer one. */
  #sending = Promise.resolve();

  constructor(project: Project, post: (message: HostMessage) => void) {
    this.#project = project;
    this.#post = post;
    this.#watch = watchBoard(project, () => void this.send());
  }

  get partial(): PartialWorkflow {
    return this.#document?.partial ?? { fields: {}, tasks: [] };
  }

  send(handled?: number): Promise<void> {
    return (this.#sending = this.#sending.then(async () => {
      const reading = this.#project.boardStore().then((store) => store.read());
      this.#document = documentOf(await reading.catch(failedReading));
      this.#handled = handled ?? this.#handled;
      this.#post({ type: 'document', document: this.#document, handled: this.#handled });
    }));
  }

  async apply(edit: GraphEdit): Promise<string | null> {
    const store = await this.#project.boardStore();
    switch (edit.kind) {
      case 'connect':
        await store.change((board) => connect(board, edit));
        return null;
      case 'remove': {
        const { tasks, edges } = edit;
        if (tasks.length > 0) await deleteTasks(store, tasks);
        const left = edges.filter(({ to }) => !tasks.includes(to));
        await store.change((board) => left.forEach((edge) => disconnect(board, edge)));
        return null;
      }
      case 'duplicate': {
        const ids = edit.copies.map(({ of }) => of);
        await store.change((board) => duplicate(board, ids, readLastId(store.folder)));
        return null;
      }
      case 'set-fields': {
        const fields = Object.fromEntries(
          edit.changes.map(({ path, value }) => [path.join(), value]),
        );
        const { title: subject, description } = textSchema.parse(fields);
        await store.update(edit.task ?? '', { subject, description });
        return null;
      }
      default:
        return 'The board gives out its own ids.';
    }
  }

  async receive(message: SourceMessage): Promise<void> {
    if (message.type === 'open-file') return openBoardFile(this.#project, message.file);
    if (message.type !== 'create') return;
    const { subject, placement } = message;
    const store = await this.#project.boardStore();
    const task = await store.change((board) =>
      place(board, subject, placement, readLastId(store.folder)),
    );
    await this.send();
    this.#post({ type: 'select', task, inspect: true });
  }

  dispose(): void {
    this.#watch.dispose();
  }
}

function documentOf({ tasks, problems, failure }: BoardReading): GraphDocument {
  const [known, me] = [idsOf(tasks), ownName()];
  const idsByFile = new Map(tasks.map(({ file, id }) => [file, String(id)]));
  return {
    broken: failure !== undefined,
    diagnostics: [],
    partial: {
      fields: {},
      tasks: tasks.map(({ id, blockedBy, subject, description }) => ({
        id: String(id),
        dependencies: blockedBy.map(String),
        fields: { title: subject, description },
        line: 1,
      })),
    },
    board: {
      taskViews: tasks.map((task) => ({
        id: String(task.id),
        group: groupOf(task),
        words: detailsOf(task, known),
        inRun: isRunOwner(task.owner),
        commands: commandsOn(task, me),
      })),
      problems: failure
        ? [{ file: null, message: failure }]
        : problems.map(({ file, message }) => ({ file, message, task: idsByFile.get(file) })),
    },
  };
}
