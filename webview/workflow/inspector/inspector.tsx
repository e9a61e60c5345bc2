import type { ReactNode } from 'react';
import type { TaskProgress } from '../../../src/protocol/graph-messages';
import { WORKFLOW_FIELDS, type WorkflowField } from '../../../src/workflow/fields';
import { INTEGRATION, type Diagnostic } from '../../../src/workflow/model';
import type { EditAction } from '../../canvas/keys';
import type { Selection } from '../../canvas/model';
import { IconButton } from '../../controls/icon';
import { showText } from '../commands';
import { FieldList } from './field-control';
import { InspectorContext, Row, TextBox, type InspectorModel } from './field-row';
import { InspectorPane, ProblemList, RunSummary, Section } from './parts';
import { TaskFields } from './task-fields';

interface InspectorProps {
  model: InspectorModel;
  selection: Selection;
  /** When it changes, the fields start anew. */
  subject: string;
  /** Of the last selected task. */
  progress: TaskProgress | undefined;
  outdated: string | undefined;
  diagnostics: Diagnostic[];
}

/** The fields of the selected task, or of the workflow while none is selected. */
export function Inspector(props: InspectorProps): ReactNode {
  const { model, selection, progress } = props;
  const { workflow, cards, setup, editing, canvas } = model;
  const id = selection.nodes.at(-1);
  const several = selection.nodes.length > 1;
  const task = workflow.tasks.find((other) => other.id === id);
  const problems = props.diagnostics.filter((problem) => problem.task === id);

  let title = id === undefined ? setup.name : cards.get(id)?.title;
  let fields = id === INTEGRATION ? <IntegrationFields /> : <WorkflowFields />;
  if (task) fields = <TaskFields task={task} />;
  if (several) {
    title = `${selection.nodes.length} tasks`;
    fields = (
      <p className="rows row-note">
        Duplicate or remove them together, or add a task that joins them. Select one to edit its
        fields.
      </p>
    );
  }
  const action = (name: EditAction, icon: string, label: string, keys: string): ReactNode => (
    <IconButton
      icon={icon}
      label={label}
      keys={keys}
      disabled={!editing}
      onClick={() => canvas.current?.perform(name)}
    />
  );

  return (
    <InspectorContext value={model}>
      <InspectorPane>
        <header className="inspector-header">
          <h2 dir="auto">{title}</h2>
          {id === undefined && <span className="inspector-kind">workflow</span>}
          {several && action('add', 'add', 'Add a Task After These', 'N')}
          {(several || task) && action('duplicate', 'copy', 'Duplicate', 'Ctrl+D')}
          {(several || task) && action('remove', 'trash', 'Remove', 'Delete')}
          <IconButton
            icon="go-to-file"
            label="Show in Text"
            onClick={() => showText(task ?? { line: 1 })}
          />
        </header>
        <div className="inspector-body" key={props.subject}>
          {progress && !several && (
            <RunSummary setup={setup} progress={progress} outdated={props.outdated} />
          )}
          <div inert={!editing}>{fields}</div>
        </div>
        {workflow.tasks.length > 0 && !several && (
          <ProblemList problems={problems} action="Show in Text" onOpen={showText} />
        )}
      </InspectorPane>
    </InspectorContext>
  );
}

const FIELDS = WORKFLOW_FIELDS.offered.filter(
  ({ control, boardOnly }) => control !== 'tasks' && !boardOnly,
);
const among = (...keys: string[]): WorkflowField[] =>
  FIELDS.filter(({ key }) => keys.includes(key));

const DESCRIPTION = among('description');
const FINAL = among('finalCheck', 'finalReview');
const FINAL_AGENTS = among('mergeConflictAgent', 'finalFix');
const GROUPS = FIELDS.filter(({ control }) => control.includes('group'));
const DATA = FIELDS.filter(({ control }) => control === 'data');
const PLACED = [...DESCRIPTION, ...FINAL, ...GROUPS, ...DATA];
const REST = FIELDS.filter((field) => !PLACED.includes(field));

function WorkflowFields(): ReactNode {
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
function IntegrationFields(): ReactNode {
  return (
    <>
      <div className="rows">
        <p className="row-note">
          Joins the results of all tasks. Its checks and its review are the last gate before you
          land them.
        </p>
        <FieldList task={null} fields={FINAL} />
      </div>
      <FieldSections fields={FINAL_AGENTS} />
    </>
  );
}

function FieldSections({ fields }: { fields: WorkflowField[] }): ReactNode {
  return fields.map((field) => (
    <Section key={field.key} title={field.label} folded={field.key !== 'defaults'}>
      <p className="row-note">{field.description}</p>
      <FieldList task={null} fields={[field]} />
    </Section>
  ));
}
