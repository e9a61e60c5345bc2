import type { ReactNode } from 'react';
import type { TaskProgress } from '../../../src/protocol/graph-messages';
import { INTEGRATION, type Diagnostic } from '../../../src/workflow/model';
import type { EditAction } from '../../canvas/keys';
import type { Selection } from '../../canvas/model';
import { IconButton } from '../../controls/icon';
import { showText } from '../commands';
import { InspectionContext, type Inspection } from './inspection';
import { InspectorPane } from './pane';
import { ProblemList } from './problem-list';
import { RunSummary } from './run-summary';
import { TaskFields } from './task-fields';
import { IntegrationFields, WorkflowFields } from './workflow-fields';

interface InspectorProps {
  inspection: Inspection;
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
  const { inspection, selection, progress } = props;
  const { partial, cards, setup, editing, canvas } = inspection;
  const id = selection.nodes.at(-1);
  const several = selection.nodes.length > 1;
  const task = partial.tasks.find((other) => other.id === id);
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
    <InspectionContext value={inspection}>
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
        {partial.tasks.length > 0 && !several && (
          <ProblemList problems={problems} action="Show in Text" onOpen={showText} />
        )}
      </InspectorPane>
    </InspectionContext>
  );
}
