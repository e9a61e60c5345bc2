/** The editor's changes to the board. Those that take a `Board` run inside `BoardStore.change`. */
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Board } from '../../board/board';
import {
  createTask,
  removeBlocker,
  removeTasks,
  setBlockers,
  waitingFor,
  withSettings,
} from '../../board/edits';
import { isRunOwner } from '../../board/session';
import type { BoardStore } from '../../board/store';
import { listIds, type BoardTask } from '../../board/task';
import { Problem } from '../../common/problem';
import { count } from '../../common/words';
import { boardSettingsFile } from '../../project/workflow-files';
import type { Placement } from '../../workflow/edits/graph-edit';
import { NATIVE_NAMES, descriptorOf, type BoardIds } from '../../workflow/model';
import { analyzer } from '../language/analyzer';
import { confirm } from '../messages';
import type { Project } from '../projects/project';
import { oneLine } from '../wording';

function blockersOf(board: Board, id: string): string[] {
  return board.blockersOf(board.get(id)).map(String);
}

/** The kind of id that a new task gets. */
export async function idsFor({ root }: Project): Promise<BoardIds> {
  const file = boardSettingsFile(root);
  return existsSync(file) ? (await analyzer.ask('loadBoardRules', file)).ids : 'sequential';
}

/** Gives the new task's id. */
export function place(board: Board, subject: string, placement: Placement, ids: BoardIds): string {
  const { dependencies, dependents } =
    'on' in placement
      ? { dependencies: [placement.on.from], dependents: [placement.on.to] }
      : placement;
  const { id } = createTask(board, { subject, blockedBy: dependencies, blocks: dependents, ids });
  if ('on' in placement) removeBlocker(board, placement.on.to, placement.on.from);
  return String(id);
}

/** An edge between two of the tasks is drawn between their copies. */
export function duplicate(board: Board, originals: string[], ids: BoardIds): string[] {
  const copies = new Map<string, string>();
  for (const id of originals) {
    const { subject, description, plait } = board.get(id);
    // Two tasks cannot have one branch.
    const settings = withSettings(plait, { branchName: null });
    copies.set(id, String(createTask(board, { subject, description, settings, ids }).id));
  }
  const lists = [...copies].map(([id, copy]): [string, string[]] => {
    const known = blockersOf(board, id).filter((blocker) => board.find(blocker));
    return [copy, known.map((blocker) => copies.get(blocker) ?? blocker)];
  });
  setBlockers(board, new Map(lists));
  return [...copies.values()];
}

interface Deletion {
  tasks: BoardTask[];
  /** The tasks that would no longer wait. */
  freed: string[];
}

/** Asks first, since the board has no undo. */
export async function deleteTasks(store: BoardStore, chosen: string[]): Promise<void> {
  const ids = new Set(chosen);
  const deletion = await store.change((board) => deletionOf(board, ids));
  await confirmDeletion(deletion);
  await store.change((board) => {
    if (!isDeepStrictEqual(withoutLeases(deletionOf(board, ids)), withoutLeases(deletion))) {
      const message = 'Nothing was deleted, because the board changed while you were asked.';
      throw new Problem('board-changed', message, 'Look at it again, then delete.');
    }
    removeTasks(board, ids);
  });
}

function deletionOf(board: Board, ids: ReadonlySet<string>): Deletion {
  const tasks = [...ids].map((id) => board.view(id));
  const running = tasks.find(({ status, owner }) => status === 'in_progress' && isRunOwner(owner));
  if (!running) return { tasks, freed: waitingFor(board, ids).map(String) };
  const remedy =
    "Skip it first, which keeps its work as a snapshot. If the run is another clone's, release it.";
  throw new Problem('claimed', `A board run holds task ${running.id}.`, remedy);
}

/** A lease that was renewed meanwhile changes nothing that the person agreed to. */
function withoutLeases({ tasks, freed }: Deletion): unknown {
  return [tasks.map(({ leaseExpiresAt, ...task }) => task), freed];
}

async function confirmDeletion({ tasks, freed }: Deletion): Promise<void> {
  const [first] = tasks;
  const held = tasks.filter(({ status }) => status === 'in_progress');
  const sentences = [
    held.length > 0 &&
      `In progress: ${listIds(held.map(({ id, owner }) => `#${id} (${owner ?? 'no owner'})`))}.`,
    freed.length > 0 &&
      `${listIds(freed.map((id) => `#${id}`))} will no longer wait for ${tasks.length > 1 ? 'them' : 'it'}.`,
    'This cannot be undone.',
  ];
  const what =
    first && tasks.length === 1 ? `"${oneLine(first.subject)}"` : count(tasks.length, 'task');
  await confirm(`Delete ${what} from the board?`, sentences.filter(Boolean).join(' '), 'Delete');
}

const NEW_SETTINGS = `# How a board run does its tasks: a workflow file without \`tasks\`.
maxConcurrency: 4
# ids: unique          # if several clones add tasks
# followUps: propose   # agents' tasks wait for your approval
# defaults:
#   agent: ${NATIVE_NAMES[0]}
#   mode: ${descriptorOf({ agent: NATIVE_NAMES[0] }).modes.editing}
#   check: npm test
`;

/** `file` is a name in the board's folder. */
export async function openBoardFile(project: Project, file: string): Promise<void> {
  const { folder } = await project.boardStore();
  await vscode.commands.executeCommand(
    'vscode.open',
    vscode.Uri.file(join(folder, basename(file))),
  );
}

export async function openBoardSettings({ root }: Project): Promise<void> {
  const file = boardSettingsFile(root);
  if (!existsSync(file)) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, NEW_SETTINGS, { flag: 'wx' });
  }
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
