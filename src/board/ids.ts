import { createHash, randomUUID } from 'node:crypto';
import { Problem } from '../common/problem';
import { quote } from '../workflow/spelling';
import type { BoardIds } from '../workflow/model';
import type { Board } from './board';
import { numberOf, type TaskId } from './task';

export interface IdRequest {
  id?: string;
  /** The kind of id that it gets without `id`. */
  ids?: BoardIds;
  importedFrom?: string | null;
}

/** Without vowels, so that no id is a word, and without letters that look like digits. */
const LETTERS = 'bcdfghjkmnpqrstvwxz';
const CHARACTERS = `${LETTERS}23456789`;
/** Two clones that each add 100 tasks between two pulls share an id once in 27,000 times. */
const LENGTH = 6;

/** What every shell, file system and branch name takes as it is. */
const USABLE = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,59}$/u;

/** The id of a new task: the one that is wanted, or else the next of its kind. */
export function newId(
  board: Board,
  { id: wanted, ids = 'sequential', importedFrom }: IdRequest,
): TaskId {
  if (wanted !== undefined) return typed(board, checkedId(board, wanted));
  if (ids === 'sequential') {
    return typed(board, String(Math.max(board.folder.lastId(), board.highestNumber()) + 1));
  }
  // Two clones that import one list then write the same files, which git merges.
  for (let seed = importedFrom ?? randomUUID(); ; seed += '+') {
    const bytes = createHash('sha256').update(seed).digest();
    const id = Array.from({ length: LENGTH }, (_, at) => {
      const characters = at > 0 ? CHARACTERS : LETTERS;
      return characters.charAt(bytes.readUInt32BE(at * 4) % characters.length);
    }).join('');
    if (!board.isTaken(id)) return id;
  }
}

function typed(board: Board, id: string): TaskId {
  const number = numberOf(id);
  return number !== null && String(number) === id && !board.folder.form().numbersAsText
    ? number
    : id;
}

function checkedId(board: Board, id: string): string {
  if (!USABLE.test(id)) {
    const remedy =
      'Use up to 60 letters, digits, ".", "-" and "_", starting with a letter or a digit.';
    throw new Problem('usage', `${quote(id)} cannot be an id.`, remedy, 'invalid');
  }
  if (!board.isTaken(id)) return id;
  const cause = `A task, a file or a blocker on the board has the id ${id} already.`;
  throw new Problem('id-taken', cause, 'Choose another.');
}
