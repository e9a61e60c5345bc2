import type { ReactNode } from 'react';
import type { Field } from '../../../src/workflow/fields';
import type { PartialTask } from '../../../src/workflow/partial-workflow';
import { TextField } from '../../controls/toolkit';
import { showText } from '../commands';
import { valueAt } from '../values';
import { useInspection } from './inspection';
import { notationOf } from './notations';
import { useDraft } from './use-draft';

export interface FieldProps {
  /** Null for a field of the workflow. */
  task: PartialTask | null;
  field: Field;
}

/** A field's value, and the function that changes it. Null removes it. */
export function useField({
  task,
  field: { path },
}: FieldProps): [unknown, (value: unknown, typed?: 'typed') => void] {
  const { partial, send } = useInspection();
  const id = task?.id ?? null;
  return [
    valueAt((task ?? partial).fields, path),
    (value, typed) =>
      send(
        { kind: 'set-fields', task: id, changes: [{ path, value }] },
        typed && JSON.stringify([id, path]),
      ),
  ];
}

interface RowProps {
  field: Pick<Field, 'label' | 'description'>;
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
  const { settled, mainField } = useInspection();
  const [value, setValue] = useField(target);
  const { field, task } = target;
  const notation = notationOf(field.control);
  const inFile = notation.write(value);
  const [text, setText] = useDraft(inFile ?? '', settled);
  if (inFile === null) {
    return (
      <button className="link" onClick={() => showText(task ?? { line: 1 })}>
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
