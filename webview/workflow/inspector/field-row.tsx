import { createContext, use, useState, type ReactNode, type RefObject } from 'react';
import { isRecord } from '../../../src/common/is-record';
import type { GraphSetup } from '../../../src/protocol/graph-messages';
import type { Control, WorkflowField } from '../../../src/workflow/fields';
import type { PartialTask, PartialWorkflow } from '../../../src/workflow/partial-workflow';
import type { CanvasHandle } from '../../canvas/canvas';
import type { Editing } from '../../canvas/model';
import { TextField } from '../../controls/toolkit';
import { listOf, textOf, valueAt, type Card, type FieldValues } from '../cards';
import { showText } from '../commands';
import type { SendEdit } from '../editing';

/** What every part of the inspector reads and calls. */
export interface InspectorModel {
  setup: GraphSetup;
  workflow: PartialWorkflow;
  cards: ReadonlyMap<string, Card>;
  /** Null while the text is broken. */
  editing: Editing | null;
  send: SendEdit;
  /** Whether the text has taken every edit that was sent. */
  settled: boolean;
  /** The field that Enter on the canvas leads to. */
  mainField: RefObject<HTMLElement | null>;
  canvas: RefObject<CanvasHandle | null>;
  goTo: (id: string) => void;
  /** For a task that is not in the graph's own document. */
  openFile?: () => void;
}

export const InspectorContext = createContext<InspectorModel | null>(null);

export function useInspector(): InspectorModel {
  const model = use(InspectorContext);
  if (!model) throw new Error('This component must be inside the Inspector.');
  return model;
}

export interface FieldProps {
  /** Null for a field of the workflow. */
  task: PartialTask | null;
  field: WorkflowField;
}

/** A field's value, and the function that changes it. Null removes it. */
export function useField({
  task,
  field: { path },
}: FieldProps): [unknown, (value: unknown, typed?: 'typed') => void] {
  const { workflow, send } = useInspector();
  const id = task?.id ?? null;
  return [
    valueAt((task ?? workflow).fields, path),
    (value, typed) =>
      send(
        { kind: 'set-fields', task: id, changes: [{ path, value }] },
        typed && JSON.stringify([id, path]),
      ),
  ];
}

interface PartProps {
  values: FieldValues;
  /** In place of the workflow's. */
  defaults?: object;
  onChange: (values: FieldValues, typed?: 'typed') => void;
  children: (part: PartialTask) => ReactNode;
}

/** Lets the usual controls edit a part of a field's value, such as an item of a list, as if it were a task. */
export function PartOfField({ values, defaults, onChange, children }: PartProps): ReactNode {
  const model = useInspector();
  const send: SendEdit = (edit, typingIn) => {
    if (edit.kind !== 'set-fields') return;
    const changed = edit.changes.map(({ path, value }) => [path.join(), value]);
    const entries = Object.entries({ ...values, ...Object.fromEntries(changed) } as FieldValues);
    onChange(
      Object.fromEntries(entries.filter(([, value]) => value !== null)),
      typingIn ? 'typed' : undefined,
    );
  };
  const fields = { ...model.workflow.fields, ...(defaults && { defaults }) };
  return (
    <InspectorContext value={{ ...model, send, workflow: { ...model.workflow, fields } }}>
      {children({ id: '', dependencies: [], fields: values, line: 1 })}
    </InspectorContext>
  );
}

interface RowProps {
  field: Pick<WorkflowField, 'label' | 'description'>;
  note?: ReactNode;
  children: ReactNode;
}

/** The label is for the eye: each control carries its own for screen readers. */
export function Row({ field, note, children }: RowProps): ReactNode {
  return (
    <div className="row">
      <span className="row-label" title={field.description} aria-hidden>
        {field.label}
      </span>
      {children}
      {note && <p className="row-note">{note}</p>}
    </div>
  );
}

type TextBoxProps = FieldProps & { placeholder?: string; rows?: number; main?: boolean };

export function TextBox({ placeholder, rows, main, ...target }: TextBoxProps): ReactNode {
  const { settled, mainField, openFile } = useInspector();
  const [value, setValue] = useField(target);
  const { field, task } = target;
  const notation = notationOf(field.mayBeNumber ? 'amount' : field.control);
  const inFile = notation.write(value);
  const [text, setText] = useDraft(inFile ?? '', settled);
  if (inFile === null) {
    return (
      <button className="link" onClick={openFile ?? (() => showText(task ?? { line: 1 }))}>
        Edit {field.label.toLowerCase()} in the text
      </button>
    );
  }
  return (
    <div className="text-box" data-control={field.control}>
      <TextField
        ref={main ? mainField : undefined}
        label={field.label}
        value={text}
        placeholder={placeholder ?? field.fallback ?? notation.hint}
        inDocument={text === inFile}
        rows={notation.rows && (rows ?? notation.rows)}
        onChange={(typed) => {
          setText(typed);
          const next = notation.read(typed);
          if (next !== undefined) setValue(next, 'typed');
        }}
      />
      {notation.read(text) === undefined && (
        <p className="row-note" data-failed role="status">
          This is not {notation.hint} yet, so the file still has the earlier value.
        </p>
      )}
    </div>
  );
}

/**
 * What a text box shows. While the person types, that is exactly what they typed, whatever form the
 * file gives it. The file takes over again once it changes for another reason, such as an undo.
 */
export function useDraft(inFile: string, settled: boolean): [string, (text: string) => void] {
  const [draft, setDraft] = useState<{ text: string; filedAs?: string } | null>(null);
  if (draft && settled && draft.filedAs !== inFile) {
    setDraft(draft.filedAs === undefined ? { ...draft, filedAs: inFile } : null);
  }
  return [draft?.text ?? inFile, (text) => setDraft({ text })];
}

/** How a field's value is typed in a text box. */
interface Notation {
  /** Null if the box could not show the value without changing it. */
  write(value: unknown): string | null;
  /** An empty box gives null, which removes the field. Undefined is not a value yet. */
  read(text: string): unknown;
  /** Set for a box of several lines. */
  rows?: number;
  hint?: string;
}

const isPlain = (value: unknown): boolean => value === null || typeof value !== 'object';
const isLine = (value: unknown): boolean => isPlain(value) && !textOf(value).includes('\n');
const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');
const orNull = (text: string): string | null => (text.trim() === '' ? null : text);

const line: Notation = {
  write: (value) => (isLine(value) ? textOf(value) : null),
  read: (text) => orNull(text.trim()),
};

const block: Notation = {
  write: (value) => (isPlain(value) ? textOf(value) : null),
  read: orNull,
  rows: 2,
};

const NOTATIONS: Partial<Record<Control, Notation>> = {
  'long-text': block,
  command: block,
  // What is not a number is written as it is, so that the validator can say what is wrong.
  integer: {
    ...line,
    read: (text) => (/^\s*-?\d{1,15}\s*$/.test(text) ? Number(text) : line.read(text)),
  },
  amount: {
    ...line,
    read: (text) => (/^\s*\d{1,15}(\.\d+)?\s*$/.test(text) ? Number(text) : line.read(text)),
  },
  list: {
    write: (value) => ([value].flat().every(isLine) ? listOf(value).join('\n') : null),
    read: (text) => orNull(text) && linesOf(text).map((item) => item.trim()),
    rows: 1,
    hint: 'One on each line',
  },
  map: {
    write(value = {}) {
      if (!isRecord(value) || !Object.values(value).every(isLine)) return null;
      return Object.entries(value)
        .map(([name, text]) => `${name}=${textOf(text)}`)
        .join('\n');
    },
    read(text) {
      const entries = linesOf(text).map((entry) => {
        const [name = '', ...rest] = entry.split('=');
        return [name.trim(), rest.join('=')] as const;
      });
      return orNull(text) && Object.fromEntries(entries);
    },
    rows: 1,
    hint: 'NAME=value on each line',
  },
  data: {
    write: (value) => (value === undefined ? '' : JSON.stringify(value, null, 2)),
    read(text) {
      try {
        return orNull(text) && (JSON.parse(text) as unknown);
      } catch {
        return undefined;
      }
    },
    rows: 2,
    hint: 'JSON',
  },
};

function notationOf(control: Control): Notation {
  return NOTATIONS[control] ?? line;
}
