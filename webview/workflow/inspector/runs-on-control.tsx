import type { ReactNode } from 'react';
import { isRecord } from '../../../src/common/is-record';
import type { WorkflowField } from '../../../src/workflow/fields';
import { Dropdown, type Option } from '../../controls/toolkit';
import { elsewhereOf, textOf, type FieldValues } from '../cards';
import { showText } from '../commands';
import { Row, useField, useInspector, type FieldProps } from './field-row';

const LOCAL = 'This machine';

interface RunsOnProps extends FieldProps {
  inherited: unknown;
  /** Draws the fields of the place that is chosen. */
  children: (fields: WorkflowField[]) => ReactNode;
}

/** A choice of place, and under it that place's own fields. */
export function RunsOnControl({ inherited, children, ...props }: RunsOnProps): ReactNode {
  const [value, setValue] = useField(props);
  const { field, task } = props;
  const places = field.children;
  const [place, usual] = [value, inherited].map((it) => places.find(elsewhereOf(it)?.kind ?? ''));
  const shown = place?.key ?? textOf(value);
  const options: Option[] = [
    { value: '', label: `${usual?.label ?? LOCAL} (default)` },
    ...(usual || shown === 'local' ? [{ value: 'local', label: LOCAL }] : []),
    ...places.offered.map(({ key, label, description }) => ({
      value: key,
      label,
      detail: description,
    })),
  ];
  // A word that is no place stays in sight, beside its error.
  if (!options.some((it) => it.value === shown)) options.push({ value: shown, label: shown });

  const choose = (choice: string): void => {
    const next = places.find(choice);
    if (choice === shown) return;
    const from = place ? settingsOf(value, place) : settingsOf(inherited, usual);
    setValue(next ? { [next.key]: carriedTo(next, from) } : choice || null);
  };
  const image = value === undefined && elsewhereOf(inherited)?.image;
  const note = place && usual ? 'Replaces the default as a whole.' : image && `In ${image}.`;
  const fields = place?.children.offered ?? [];
  return (
    <>
      <Row field={field} note={note}>
        <Dropdown label={field.label} value={shown} options={options} onChange={choose} />
      </Row>
      {place && (
        <div key={place.key} className="group rows" role="group" aria-label={place.label}>
          {children(fields.filter(isEditable))}
          {fields
            .filter((it) => !isEditable(it))
            .map((it) => (
              <TemplateRow key={it.key} task={task} field={it} />
            ))}
        </div>
      )}
    </>
  );
}

/** A pod template has whatever Kubernetes takes, so no form could hold it. */
function isEditable({ control }: WorkflowField): boolean {
  return control !== 'group';
}

function settingsOf(runsOn: unknown, place: WorkflowField | undefined): unknown {
  return place && isRecord(runsOn) ? runsOn[place.key] : undefined;
}

/** The settings that the new place has too, so that nobody types the image twice. */
function carriedTo({ children }: WorkflowField, settings: unknown): FieldValues {
  const entries = Object.entries(isRecord(settings) ? settings : {});
  return Object.fromEntries(
    entries.filter(([key]) => children.offered.some((it) => it.key === key && isEditable(it))),
  );
}

/** Names what the template sets. */
function TemplateRow(props: FieldProps): ReactNode {
  const { openFile } = useInspector();
  const [value] = useField(props);
  const parts = Object.values(isRecord(value) ? value : {}).filter(isRecord);
  const names = parts.flatMap((part) => Object.keys(part));
  return (
    <Row field={props.field}>
      <p className="row-text">
        {names.join(', ') || 'None'}{' '}
        <button className="link" onClick={openFile ?? (() => showText(props.task ?? { line: 1 }))}>
          Edit in the text
        </button>
      </p>
    </Row>
  );
}
