import { useState, type ReactNode } from 'react';
import { TASK_FIELDS, type Field } from '../../../src/workflow/fields';
import type { PartialTask } from '../../../src/workflow/partial-workflow';
import { consume } from '../../canvas/keys';
import { Dropdown, TextField } from '../../controls/toolkit';
import { FieldList } from './field-control';
import { Row, TextBox } from './field-row';
import { Inheritance } from './inheritance';
import { useInspection } from './inspection';
import { Section } from './section';

const fieldsNamed = (...keys: string[]): Field[] =>
  keys.flatMap((key) => TASK_FIELDS.find(key) ?? []);

const NAMING = fieldsNamed('id', 'title', 'dependencies');
const INSTRUCTIONS = fieldsNamed('prompt', 'promptFile', 'run');
const AGENT = fieldsNamed('agent', 'mode', 'model', 'effort');
const ACCEPTANCE = fieldsNamed('outputs', 'check', 'fixAttempts', 'review', 'allowEmpty');
const PLACED = [...NAMING, ...INSTRUCTIONS, ...AGENT, ...ACCEPTANCE];
/** So that a field added to the schema appears without a change here. */
const REST = TASK_FIELDS.offered.filter((field) => !PLACED.includes(field));

export function TaskFields({ task }: { task: PartialTask }): ReactNode {
  const has = ({ key }: Field): boolean => task.fields[key] !== undefined;
  return (
    <>
      <div className="rows">
        <IdRow id={task.id} />
        <FieldList task={task} fields={fieldsNamed('title')} />
        <Instruction task={task} given={INSTRUCTIONS.filter(has)} />
      </div>
      <Section title="Inherits">
        <Inheritance task={task} />
      </Section>
      {(task.fields.run === undefined || AGENT.some(has)) && (
        <Section title="Agent">
          <FieldList task={task} fields={AGENT} />
        </Section>
      )}
      <Section title="Acceptance">
        <FieldList task={task} fields={ACCEPTANCE} />
      </Section>
      <Section title="More" folded>
        <FieldList task={task} fields={REST} />
      </Section>
    </>
  );
}

/** Takes effect on Enter or on leaving, since each id on the way might be another task's. */
function IdRow({ id }: { id: string }): ReactNode {
  const { editing } = useInspection();
  const [typed, setTyped] = useState<string | null>(null);
  const name = typed?.trim() ?? id;
  const refusal = name === id ? null : editing?.refuseName(name);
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
        <TextField label="Id" value={typed ?? id} onChange={setTyped} />
      </div>
    </Row>
  );
}

/** One of a prompt, a prompt file and a command. A file that wrongly has several shows them all. */
function Instruction({ task, given }: { task: PartialTask; given: Field[] }): ReactNode {
  const { send } = useInspection();
  const [first, ...surplus] = given;
  const [chosen, setChosen] = useState(first ?? INSTRUCTIONS[0]);
  if (first && first !== chosen) setChosen(first);
  if (!chosen) return null;

  const choose = (key: string): void => {
    setChosen(TASK_FIELDS.find(key));
    if (!first || task.fields[key] !== undefined) return;
    const changes = [
      { path: [key], value: task.fields[first.key] },
      { path: first.path, value: null },
    ];
    send({ kind: 'set-fields', task: task.id, changes });
  };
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
      <FieldList task={task} fields={surplus} />
    </>
  );
}
