import type { ReactNode } from 'react';
import { WORKFLOW_FIELDS, type Field } from '../../../src/workflow/fields';
import { FieldList } from './field-control';
import { Row, TextBox } from './field-row';
import { Section } from './section';

const FIELDS = WORKFLOW_FIELDS.offered.filter(({ control }) => control !== 'tasks');
const among = (...keys: string[]): Field[] => FIELDS.filter(({ key }) => keys.includes(key));

const DESCRIPTION = among('description');
const FINAL = among('finalCheck', 'finalReview');
const CONFLICTS = among('mergeConflictAgent');
const GROUPS = FIELDS.filter(({ control }) => control.startsWith('group'));
const DATA = FIELDS.filter(({ control }) => control === 'data');
const PLACED = [...DESCRIPTION, ...FINAL, ...GROUPS, ...DATA];
const REST = FIELDS.filter((field) => !PLACED.includes(field));

export function WorkflowFields(): ReactNode {
  return (
    <>
      <div className="rows">
        {DESCRIPTION.map((field) => (
          <Row key={field.key} field={field}>
            <TextBox task={null} field={field} placeholder={field.description} main />
          </Row>
        ))}
        <FieldList task={null} fields={[...REST, ...FINAL]} />
      </div>
      <FieldSections fields={[...GROUPS, ...DATA]} />
    </>
  );
}

/** The fields of the workflow that make up its last task. */
export function IntegrationFields(): ReactNode {
  return (
    <>
      <div className="rows">
        <p className="row-note">
          Joins the results of all tasks. Its checks and its review are the last gate before you
          land them.
        </p>
        <FieldList task={null} fields={FINAL} />
      </div>
      <FieldSections fields={CONFLICTS} />
    </>
  );
}

function FieldSections({ fields }: { fields: Field[] }): ReactNode {
  return fields.map((field) => (
    <Section key={field.key} title={field.label} folded={field.key !== 'defaults'}>
      <p className="row-note">{field.description}</p>
      <FieldList task={null} fields={[field]} />
    </Section>
  ));
}
