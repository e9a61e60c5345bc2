import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import { isRecord } from '../common/is-record';
import { OBJECT_ID } from '../common/object-id';
import { fold } from '../workflow/spelling';
import {
  idInName,
  MAX_NAME_LENGTH,
  UNSET,
  type BoardTaskStatus,
  type StoredTask,
  type TaskFields,
  type TaskId,
  type TaskSettings,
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

const SETTINGS = new Set(
  [
    ...['agent', 'mode', 'model', 'effort', 'prompt', 'promptFile', 'run', 'outputs', 'check'],
    ...['fixAttempts', 'review', 'statusNote', 'onUpstreamChange', 'timeout', 'env'],
    ...['allowEmpty', 'candidates', 'choose', 'branchName', 'manual', 'cwd', 'budget'],
  ].map(fold),
);

/** How a board's files are written, so that a new one looks like the others. */
export interface TaskForm {
  /** What stands before the id in a file's name. */
  prefix: string;
  numbersAsText: boolean;
  keys: Partial<Record<TaskFieldName, string>>;
  /** Undefined leaves the key out. */
  noOwner: null | '' | undefined;
  indent: string;
  lineEnd: string;
}

export const OWN_FORM: TaskForm = {
  prefix: 'task_',
  numbersAsText: false,
  keys: {},
  noOwner: null,
  indent: '  ',
  lineEnd: '\n',
};

/** The form of this file, which is a sound task. */
export function formOf(file: string, text: string): TaskForm {
  const document = parseObject(text);
  const keys: TaskForm['keys'] = {};
  for (const key in document) {
    const field = fieldOf(key);
    if (field) keys[field] = key;
  }
  const [id, owner] = [keys.id && document[keys.id], keys.owner && document[keys.owner]];
  // A file that was typed by hand says only what it must, which is no form to follow.
  if (id === undefined || id === null) return OWN_FORM;
  return {
    prefix: idInName(file) === String(idFrom(id, 'id')) && !file.startsWith('task_') ? '' : 'task_',
    // Plait's own random ids start with a letter, and say nothing of how numbers are stored.
    numbersAsText: typeof id === 'string' && /^(task_)?\d/.test(id),
    keys,
    noOwner: owner === undefined || owner === '' ? owner : null,
    indent: indentOf(text),
    lineEnd: text.includes('\r\n') ? '\r\n' : '\n',
  };
}

/** Throws an error that says what is wrong with the text. */
export function parseTask(file: string, text: string): StoredTask {
  const values: Partial<Record<TaskFieldName, unknown>> = {};
  const document = parseObject(text);
  const misplaced: string[] = [];
  for (const key in document) {
    const field = fieldOf(key);
    if (!field && SETTINGS.has(fold(key))) misplaced.push(key);
    if (!field) continue;
    if (field in values) throw new Error(`"${field}" appears twice, in different spellings`);
    values[field] = document[key];
  }
  if (values.subject === undefined) throw new Error('it has no "subject"');
  const { commit, leaseExpiresAt } = values;
  const { landed, reopened } = document;
  return {
    id: idFrom(values.id ?? idInName(file), 'id'),
    subject: textFrom(values.subject, 'subject'),
    description: textFrom(values.description, 'description'),
    status: statusFrom(values.status),
    owner: textFrom(values.owner, 'owner').trim() || null,
    blockedBy: idsFrom(values.blockedBy, 'blockedBy'),
    blocks: idsFrom(values.blocks, 'blocks'),
    leaseExpiresAt: leaseExpiresAt ? timeFrom(leaseExpiresAt) : null,
    // Another tool may mean something else by these names.
    commit: typeof commit === 'string' && OBJECT_ID.test(commit) ? commit : null,
    runId: nameFrom(document.runId),
    landed: nameFrom(landed) ?? landed === true,
    reopened: Number.isSafeInteger(reopened) ? Number(reopened) : 0,
    createdBy: nameFrom(document.createdBy),
    proposed: document.proposed === true,
    importedFrom: nameFrom(document.importedFrom),
    plait: settingsFrom(document.plait),
    file,
    listsBlocked: 'blocks' in values,
    misplaced,
  };
}

export function newTaskText(task: StoredTask, form: TaskForm): string {
  const { id, subject, description, status, owner, blockedBy } = task;
  const fields: Partial<Record<TaskFieldName, unknown>> = {
    ...{ id, subject, description, status, owner, blockedBy },
    blocks: task.listsBlocked ? task.blocks : undefined,
    leaseExpiresAt: task.leaseExpiresAt ?? undefined,
    commit: task.commit ?? undefined,
    ...Object.fromEntries(fieldsIn(UNSET).map((field) => [field, task[field]])),
  };
  const entries = fieldsIn(fields).map((field) => [
    form.keys[field] ?? field,
    storedValue(field, fields[field], form),
  ]);
  const text = JSON.stringify(Object.fromEntries(entries), null, form.indent);
  return `${text}\n`.replaceAll('\n', form.lineEnd);
}

/** Changes only these values. Layout, spelling and unknown fields stay as they are. */
export function editTaskText(text: string, changes: Partial<TaskFields>, form: TaskForm): string {
  const keys = Object.keys(parseObject(text));
  const indent = indentOf(text);
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  let edited = text;
  for (const field of fieldsIn(changes)) {
    const value = storedValue(field, changes[field], form);
    const key = keys.find((key) => (fieldOf(key) ?? key) === field);
    if (key === undefined && (changes[field] === null || value === undefined)) continue;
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

function fieldsIn(fields: Partial<Record<TaskFieldName, unknown>>): TaskFieldName[] {
  return Object.keys(fields) as TaskFieldName[];
}

/** Undefined if the file is not to have the key. */
function storedValue(field: TaskFieldName, value: unknown, form: TaskForm): unknown {
  if (field === 'owner') return value ?? form.noOwner;
  const unset: Partial<TaskFields> = UNSET;
  return field in unset && isDeepStrictEqual(value, unset[field]) ? undefined : value;
}

function indentOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? OWN_FORM.indent;
}

function parseObject(text: string): Record<string, unknown> {
  const value: unknown = JSON.parse(text);
  if (isRecord(value)) return value;
  throw new Error('it is not a JSON object');
}

function settingsFrom(value: unknown): TaskSettings {
  if (value === undefined || value === null) return UNSET.plait;
  if (isRecord(value)) return value;
  throw new Error('"plait" is not an object such as { "review": true }');
}

function nameFrom(value: unknown): string | null {
  return typeof value === 'string' && value !== '' ? value : null;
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
