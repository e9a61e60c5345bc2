import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { HostMessage } from '../../../src/protocol/graph-messages';
import { TASK_FIELDS, type WorkflowField } from '../../../src/workflow/fields';
import { topologicalOrder, upstreamOf } from '../../../src/workflow/graph';
import { WORK_KINDS } from '../../../src/workflow/model';
import type { PartialTask } from '../../../src/workflow/partial-workflow';
import { Icon, IconButton } from '../../controls/icon';
import { consume } from '../../controls/keys';
import { Dropdown, TextField } from '../../controls/toolkit';
import { listen, post } from '../../host';
import { listOf, textOf } from '../cards';
import { FieldList } from './field-control';
import { Row, TextBox, useInspector } from './field-row';
import { Section } from './parts';

export const fieldsNamed = (...keys: string[]): WorkflowField[] =>
  keys.flatMap((key) => TASK_FIELDS.find(key) ?? []);

const NAMING = fieldsNamed('id', 'title', 'dependencies');
const INSTRUCTIONS = fieldsNamed(...WORK_KINDS);
export const AGENT = fieldsNamed('agent', 'mode', 'model', 'effort');
export const ACCEPTANCE = fieldsNamed(
  'outputs',
  'check',
  'fixAttempts',
  'review',
  'allowEmpty',
  'statusNote',
);
const UPSTREAM_POLICY = fieldsNamed('onUpstreamChange');
const CANDIDATES = fieldsNamed('candidates', 'choose');
const FOR_EACH = fieldsNamed('forEach');
const RUNS_ON = fieldsNamed('runsOn');
const PLACED = [
  ...RUNS_ON,
  ...FOR_EACH,
  ...CANDIDATES,
  ...UPSTREAM_POLICY,
  ...NAMING,
  ...INSTRUCTIONS,
  ...AGENT,
  ...ACCEPTANCE,
];
/** So that a field added to the schema appears without a change here. */
const REST = TASK_FIELDS.offered.filter((field) => !PLACED.includes(field));

export function TaskFields({ task }: { task: PartialTask }): ReactNode {
  const has = ({ key }: WorkflowField): boolean => task.fields[key] !== undefined;
  const isAgent = task.fields.run === undefined;
  return (
    <>
      <div className="rows">
        <IdRow id={task.id} />
        <FieldList task={task} fields={fieldsNamed('title')} />
        <Instruction task={task} given={INSTRUCTIONS.filter(has)} />
      </div>
      <Section title="Inherits">
        <Inheritance task={task} />
        {(isAgent || UPSTREAM_POLICY.some(has)) && (
          <FieldList task={task} fields={UPSTREAM_POLICY} />
        )}
      </Section>
      {(isAgent || AGENT.some(has)) && (
        <Section title="Agent">
          <FieldList task={task} fields={AGENT} />
        </Section>
      )}
      <Section title="Acceptance">
        <FieldList task={task} fields={ACCEPTANCE} />
      </Section>
      <Section title="Candidates" folded>
        <FieldList task={task} fields={CANDIDATES} />
      </Section>
      <Section title="Items" folded={!FOR_EACH.some(has)}>
        <FieldList task={task} fields={FOR_EACH} />
      </Section>
      <Section title="Where" folded={!RUNS_ON.some(has)}>
        <FieldList task={task} fields={RUNS_ON} />
      </Section>
      <Section title="More" folded>
        <FieldList task={task} fields={REST} />
      </Section>
    </>
  );
}

/** Takes effect on Enter, on leaving or on saving, since each id on the way might be another task's. */
function IdRow({ id }: { id: string }): ReactNode {
  const { editing } = useInspector();
  const [typed, setTyped] = useState<string | null>(null);
  const name = typed?.trim() ?? id;
  const refusal = name === id ? null : editing?.nameError(name);
  const commit = (): void => {
    if (refusal) return;
    if (name !== id) editing?.rename(id, name);
    setTyped(null);
  };
  return (
    <Row
      field={{
        label: 'Id',
        description: 'Renaming a task also changes the dependencies that name it.',
      }}
      note={
        refusal && (
          <span data-failed role="alert">
            {refusal}
          </span>
        )
      }
    >
      <div
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === 'Enter') commit();
          if (event.key !== 'Escape' || typed === null) return;
          setTyped(null);
          consume(event);
        }}
      >
        <TextField
          label="Id"
          value={typed ?? id}
          inDocument={typed === null}
          onChange={setTyped}
          onShortcut={commit}
        />
      </div>
    </Row>
  );
}

/** One of a prompt, a prompt file and a command. A file that wrongly has several shows them all. */
function Instruction({ task, given }: { task: PartialTask; given: WorkflowField[] }): ReactNode {
  const { mainField } = useInspector();
  const [first, ...surplus] = given;
  const [chosen, setChosen] = useState(first ?? INSTRUCTIONS[0]);
  if (first && first !== chosen) setChosen(first);
  const onMessage = useEffectEvent((message: HostMessage) => {
    if (message.type !== 'work-changed' || message.task !== task.id) return;
    flushSync(() => setChosen(TASK_FIELDS.find(message.to)));
    mainField.current?.focus();
  });
  useEffect(() => listen(onMessage), []);
  if (!chosen) return null;

  const choose = (key: string): void => {
    const to = WORK_KINDS.find((known) => known === key);
    // The extension asks what becomes of a text that is already there.
    if (first && to) post({ type: 'change-work', task: task.id, to });
    else setChosen(TASK_FIELDS.find(key));
  };
  const file = chosen.key === 'promptFile' ? textOf(task.fields.promptFile) : '';
  const options = INSTRUCTIONS.map(({ key, label, description }) => ({
    value: key,
    label,
    detail: description,
  }));
  return (
    <>
      <Row field={{ label: 'Work', description: chosen.description }}>
        <Dropdown label="Kind of work" value={chosen.key} options={options} onChange={choose} />
      </Row>
      <div className="instruction">
        <TextBox
          key={chosen.key}
          task={task}
          field={chosen}
          placeholder={chosen.description}
          rows={chosen.key === 'prompt' ? 9 : 3}
          main
        />
      </div>
      {file && (
        <p className="row-note">
          <button className="link" onClick={() => post({ type: 'open-file', file })}>
            Open Prompt File
          </button>
        </p>
      )}
      <FieldList task={task} fields={surplus} />
    </>
  );
}

const MOST_LISTED = 12;

/** What a task starts from: its dependencies, which can be edited here, and all behind them. */
function Inheritance({ task }: { task: PartialTask }): ReactNode {
  const { workflow, cards, editing, canvas, goTo } = useInspector();
  const upstream = upstreamOf(workflow.tasks, [task.id]);
  const direct = new Set(task.dependencies);
  const indirect = topologicalOrder(workflow.tasks)
    .filter(({ id }) => upstream.has(id) && !direct.has(id))
    .reverse();
  const unseen = workflow.tasks.filter(({ id }) => id !== task.id && !upstream.has(id)).length;
  const base = textOf(workflow.fields.baseRef) || 'HEAD';
  const outputs = new Map(workflow.tasks.map(({ id, fields }) => [id, fields.outputs]));

  const entry = (id: string): ReactNode => (
    <li key={id}>
      <Icon name={direct.has(id) ? 'arrow-small-right' : 'circle-small'} />
      {cards.has(id) ? (
        <button className="link" onClick={() => goTo(id)}>
          {id}
        </button>
      ) : (
        <span data-failed>{id}</span>
      )}
      <span className="upstream-detail">
        {[direct.has(id) ? '' : 'indirectly', ...listOf(outputs.get(id))]
          .filter(Boolean)
          .join(' · ')}
      </span>
      {direct.has(id) && (
        <>
          <IconButton
            icon="add"
            label={`Insert a Task After ${id}`}
            disabled={!cards.has(id)}
            onClick={() => canvas.current?.insertOn({ from: id, to: task.id })}
          />
          <IconButton
            icon="close"
            label={`Remove Dependency on ${id}`}
            onClick={() => editing?.remove({ nodes: [], edges: [{ from: id, to: task.id }] })}
          />
        </>
      )}
    </li>
  );

  return (
    <>
      <p className="row-note">
        {workflow.fields.executionMode === 'shared-workspace'
          ? `Works in your checkout as it is${upstream.size > 0 ? ', after these tasks:' : '.'}`
          : `Starts from ${base}${upstream.size > 0 ? ' with the results of these tasks' : ''}${unseen > 0 ? ', and sees nothing of any other task' : ''}.`}
      </p>
      <ul className="upstream" aria-label="Upstream tasks">
        {[...direct].map(entry)}
        {indirect.slice(0, MOST_LISTED).map(({ id }) => entry(id))}
        {indirect.length > MOST_LISTED && (
          <li className="upstream-detail">and {indirect.length - MOST_LISTED} more</li>
        )}
        <li>
          <Icon name="add" />
          <button className="link" onClick={() => editing?.pickConnection(task.id, 'upstream')}>
            Add Dependency…
          </button>
        </li>
      </ul>
    </>
  );
}
