import { applyEdits, modify } from 'jsonc-parser';
import { fold } from '../workflow/spelling';
import {
  idInName,
  MAX_NAME_LENGTH,
  type BoardTaskStatus,
  type StoredTask,
  type TaskFields,
  type TaskId,
} from './task';

// Checked by hand: loading a schema library would take longer than reading thousands of tasks.

type TaskFieldName = keyof TaskFields;

const FIELDS: TaskFieldName[] = [
  'id',
  'subject',
  'description',
  'status',
  'owner',
  'blockedBy',
  'blocks',
  'leaseExpiresAt',
  'commit',
];
const FIELD_BY_KEY = new Map<string, TaskFieldName>(
  FIELDS.flatMap((field) => [[field, field] as const, [fold(field), field] as const]),
);
const STATUS_BY_WORD = new Map<string, BoardTaskStatus>([
  ['', 'pending'],
  ['pending', 'pending'],
  ['inprogress', 'in_progress'],
  ['completed', 'completed'],
  ['done', 'completed'],
]);

/** Throws an error that says what is wrong with the text. */
export function parseTask(file: string, text: string): StoredTask {
  const values: Partial<Record<TaskFieldName, unknown>> = {};
  const document = parseObject(text);
  for (const key in document) {
    const field = fieldOf(key);
    if (!field) continue;
    if (field in values) throw new Error(`"${field}" appears twice, in different spellings`);
    values[field] = document[key];
  }
  if (values.subject === undefined) throw new Error('it has no "subject"');
  const { commit, leaseExpiresAt } = values;
  return {
    id: idFrom(values.id ?? idInName(file), 'id'),
    subject: textFrom(values.subject, 'subject'),
    description: textFrom(values.description, 'description'),
    status: statusFrom(values.status),
    owner: textFrom(values.owner, 'owner').trim() || null,
    blockedBy: idsFrom(values.blockedBy, 'blockedBy'),
    blocks: idsFrom(values.blocks, 'blocks'),
    leaseExpiresAt: leaseExpiresAt ? timeFrom(leaseExpiresAt) : null,
    // Another tool may mean something else by this name.
    commit: typeof commit === 'string' && /^[0-9a-f]{40,64}$/.test(commit) ? commit : null,
    file,
  };
}

export function newTaskText(task: TaskFields): string {
  const { id, subject, description, status, owner, blockedBy } = task;
  const ifSet = {
    leaseExpiresAt: task.leaseExpiresAt ?? undefined,
    commit: task.commit ?? undefined,
  };
  const fields = { id, subject, description, status, owner, blockedBy, ...ifSet };
  return `${JSON.stringify(fields, null, 2)}\n`;
}

/** Changes only these values. Layout, spelling and unknown fields stay as they are. */
export function editTaskText(text: string, changes: Partial<TaskFields>): string {
  const keys = Object.keys(parseObject(text));
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  let edited = text;
  for (const [field, value] of Object.entries(changes)) {
    const key = keys.find((key) => fieldOf(key) === field);
    if (key === undefined && value === null) continue;
    const path = key ?? field;
    // A file on one line stays so: formatting it would rewrite the line.
    const options = text.trim().includes('\n') ? { formattingOptions } : {};
    edited = applyEdits(edited, modify(edited, [path], value, options));
    if (JSON.stringify(parseObject(edited)[path]) !== JSON.stringify(value)) {
      throw new Error(`"${path}" appears twice`);
    }
  }
  return edited;
}

function parseObject(text: string): Record<string, unknown> {
  const value: unknown = JSON.parse(text);
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    return value as Record<string, unknown>;
  }
  throw new Error('it is not a JSON object');
}

/** Any spelling counts, because an ignored `blocked_by` would run tasks in the wrong order. */
function fieldOf(key: string): TaskFieldName | undefined {
  return FIELD_BY_KEY.get(key) ?? FIELD_BY_KEY.get(fold(key));
}

function textFrom(value: unknown, field: TaskFieldName): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  if (value === null || value === undefined) return '';
  throw new Error(`"${field}" is not text`);
}

function statusFrom(value: unknown): BoardTaskStatus {
  const word = textFrom(value, 'status');
  const status = STATUS_BY_WORD.get(word) ?? STATUS_BY_WORD.get(fold(word));
  if (status) return status;
  throw new Error('"status" is not pending, in_progress or completed');
}

function idFrom(value: unknown, field: TaskFieldName): TaskId {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return value;
  const text = typeof value === 'string' ? value.trim() : '';
  if (text !== '' && text.length <= MAX_NAME_LENGTH) return text;
  throw new Error(
    `"${field}" is not a valid id: use a whole number, or text of at most ${MAX_NAME_LENGTH} characters`,
  );
}

function idsFrom(value: unknown, field: TaskFieldName): TaskId[] {
  if (value === undefined || value === null || value === '') return [];
  return Array.isArray(value) ? value.map((id) => idFrom(id, field)) : [idFrom(value, field)];
}

function timeFrom(value: unknown): string {
  const time = typeof value === 'string' ? Date.parse(value) : NaN;
  if (Number.isNaN(time)) throw new Error('"leaseExpiresAt" is not a time');
  return new Date(time).toISOString();
}
