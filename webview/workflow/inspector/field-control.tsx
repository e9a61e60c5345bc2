// The control for each kind of field. Those with fields inside them are here too.
import { useState, type ReactNode } from 'react';
import { isRecord } from '../../../src/common/is-record';
import type { WorkflowField } from '../../../src/workflow/fields';
import { MAX_CANDIDATES } from '../../../src/workflow/limits';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { withInherited, type PartialTask } from '../../../src/workflow/partial-workflow';
import { IconButton } from '../../controls/icon';
import { Checkbox, Dropdown, TextField, type Option } from '../../controls/toolkit';
import { agentFieldsOf, checkNamesOf, listOf, textOf, type FieldValues } from '../cards';
import {
  PartOfField,
  Row,
  TextBox,
  useField,
  useInspector,
  type FieldProps,
  type InspectorModel,
} from './field-row';
import { RunsOnControl } from './runs-on-control';
import {
  AgentControl,
  agentOf,
  CHOICE_LABELS,
  ChoiceControl,
  inheritedValue,
  isUnused,
  ListControl,
  ModeControl,
  runsOnOf,
} from './value-controls';

/** Cannot be the name of a choice. */
const AN_AGENT = ' agent';

export function FieldList({
  task,
  fields,
}: {
  task: PartialTask | null;
  fields: WorkflowField[];
}): ReactNode {
  return fields.map((field) => <FieldControl key={field.key} task={task} field={field} />);
}

/** The control that the schema asks for. */
function FieldControl(props: FieldProps): ReactNode {
  const model = useInspector();
  const [value, setValue] = useField(props);
  const { field, task } = props;
  const inherited = inheritedValue(model, props);
  if (isUnused(model, props, value)) return null;
  switch (field.control) {
    case 'boolean': {
      const usual = typeof inherited === 'boolean' ? inherited : field.fallback === 'true';
      return (
        <div className="row" title={field.description}>
          <Checkbox
            label={field.label}
            value={typeof value === 'boolean' ? value : usual}
            onChange={(checked) => setValue(checked === usual ? null : checked)}
          />
        </div>
      );
    }
    case 'choice':
      return <ChoiceControl {...props} inherited={textOf(inherited)} />;
    case 'agent':
      return <AgentControl {...props} inherited={textOf(inherited)} />;
    case 'mode':
      return <ModeControl {...props} inherited={textOf(inherited)} />;
    case 'group':
      return <FieldList task={task} fields={field.children.offered} />;
    case 'group-or-false':
      return (
        <>
          <div className="row">
            <Checkbox
              label="Leave every conflict to me"
              value={value === false}
              onChange={(checked) => setValue(checked ? false : null)}
            />
          </div>
          {value !== false && <FieldList task={task} fields={field.children.offered} />}
        </>
      );
    case 'optional-group':
      return (
        <>
          <div className="row">
            <Checkbox
              label="Leave it to an agent"
              value={value !== undefined}
              onChange={(checked) => setValue(checked ? { agent: usualAgent(model) } : null)}
            />
          </div>
          {value !== undefined && <FieldList task={task} fields={field.children.offered} />}
        </>
      );
    case 'choice-or-group':
      return <ChoiceOrGroupControl {...props} />;
    case 'variant':
      return (
        <RunsOnControl {...props} inherited={inherited}>
          {(fields) => <FieldList task={task} fields={fields} />}
        </RunsOnControl>
      );
    case 'list-or-group':
      return <ItemsControl {...props} />;
    case 'named-groups':
      return <NamedGroupsControl {...props} />;
    case 'checks':
      return <ChecksControl {...props} inherited={inherited} />;
    case 'candidates':
      return <CandidatesControl {...props} />;
    case 'list':
      return <ListControl {...props} inherited={listOf(inherited)} />;
    case 'map': {
      const names = isRecord(inherited) ? Object.keys(inherited) : [];
      const note = names.length > 0 && `Added to those of the defaults: ${names.join(', ')}.`;
      return (
        <Row field={field} note={note}>
          <TextBox {...props} />
        </Row>
      );
    }
    default:
      return (
        <Row field={field}>
          <TextBox {...props} placeholder={textOf(inherited) || undefined} />
        </Row>
      );
  }
}

/** The commands are lines of one box, and each agent has fields of its own. */
function ChecksControl({ inherited, ...props }: FieldProps & { inherited: unknown }): ReactNode {
  const model = useInspector();
  const [value, setValue] = useField(props);
  const checks = [value ?? []].flat();
  const asList: WorkflowField = { ...props.field, control: 'list' };
  const setCommands = ({ commands }: FieldValues, typed?: 'typed'): void => {
    const left = listOf(commands);
    const last = checks.findLastIndex((check) => !isRecord(check));
    const placed = checks.flatMap((check, at): unknown[] =>
      isRecord(check) ? [check] : left.splice(0, at === last ? Infinity : 1),
    );
    setValue([...left, ...placed], typed);
  };
  const add = (): void =>
    setValue([
      ...[value ?? inherited ?? []].flat(),
      { agent: usualAgent(model), prompt: 'Review this change.' },
    ]);
  return (
    <>
      {checks.some(isRecord) ? (
        <PartOfField
          values={{ commands: checks.filter((check) => !isRecord(check)) }}
          onChange={setCommands}
        >
          {(part) => (
            <Row field={asList}>
              <TextBox task={part} field={{ ...asList, path: ['commands'] }} />
            </Row>
          )}
        </PartOfField>
      ) : (
        <ListControl {...props} field={asList} inherited={checkNamesOf(inherited)} />
      )}
      <GroupList {...props} name="Review" items={checks} />
      <AddLink text="Add a Review by an Agent" onClick={add} />
    </>
  );
}

/** A number, until the person gives the candidates agents of their own. */
function CandidatesControl(props: FieldProps): ReactNode {
  const [value, setValue] = useField(props);
  const { field, task } = props;
  const model = useInspector();
  const ofTask = agentOf(model, props);
  const { agent } = ofTask;
  if (Array.isArray(value)) {
    const own = Object.entries(agentFieldsOf(task?.fields)).filter(([, it]) => it !== null);
    return (
      <>
        <GroupList
          {...props}
          name="Candidate"
          items={value}
          defaults={{ ...ofTask, ...Object.fromEntries(own), runsOn: runsOnOf(model, props) }}
        />
        <AddLink
          text="Add a Candidate"
          onClick={() => setValue([...(value as unknown[]), { agent }])}
        />
      </>
    );
  }
  const length = Math.min(Math.max(Number(value) || 0, 2), MAX_CANDIDATES);
  return (
    <>
      <Row field={field}>
        <TextBox task={task} field={{ ...field, control: 'integer' }} placeholder="How many" />
      </Row>
      {task?.fields.run === undefined && (
        <AddLink
          text="Give Each Its Own Agent"
          onClick={() => setValue(Array.from({ length }, () => ({})))}
        />
      )}
    </>
  );
}

type GroupListProps = FieldProps & { name: string; items: unknown[]; defaults?: object };

/** The mappings in a list, each with its fields. */
function GroupList({ name, items, defaults, ...props }: GroupListProps): ReactNode {
  const [, setValue] = useField(props);
  const fields = fieldsOfPart(props.field);
  return items.map((item, at) => {
    if (!isRecord(item)) return null;
    const label = `${name} ${items.slice(0, at + 1).filter(isRecord).length}`;
    const remove = (): void => setValue(items.length > 1 ? items.toSpliced(at, 1) : null);
    return (
      <Group key={at} label={label} onRemove={remove}>
        <PartOfField
          values={item}
          defaults={defaults}
          onChange={(values, typed) => setValue(items.with(at, values), typed)}
        >
          {(part) => <FieldList task={part} fields={fields} />}
        </PartOfField>
      </Group>
    );
  });
}

/** The fields of one group of `field`, for a `PartOfField`. */
function fieldsOfPart({ children }: WorkflowField): WorkflowField[] {
  return children.offered.map((field) => ({ ...field, path: [field.key] }));
}

function AddLink({ text, onClick }: { text: string; onClick: () => void }): ReactNode {
  return (
    <p className="row-note">
      <button className="link" onClick={onClick}>
        {text}
      </button>
    </p>
  );
}

function ChoiceOrGroupControl(props: FieldProps): ReactNode {
  const model = useInspector();
  const [value, setValue] = useField(props);
  const { field, task } = props;
  const options: Option[] = [
    ...field.choices.map((choice) => ({
      value: choice === field.fallback ? '' : choice,
      label: CHOICE_LABELS[choice] ?? choice,
    })),
    { value: AN_AGENT, label: 'An agent compares them' },
  ];
  const shown = isRecord(value) ? AN_AGENT : value === field.fallback ? '' : textOf(value);
  const choose = (choice: string): void =>
    setValue(choice === AN_AGENT ? { agent: usualAgent(model) } : choice || null);
  return (
    <>
      <Row field={field}>
        <Dropdown label={field.label} value={shown} options={options} onChange={choose} />
      </Row>
      {isRecord(value) && (
        <div className="group rows" role="group" aria-label="Judge">
          <FieldList task={task} fields={field.children.offered} />
        </div>
      )}
    </>
  );
}

/** A list, or one of the fields that say where to read it. */
function ItemsControl(props: FieldProps): ReactNode {
  const [value, setValue] = useField(props);
  const { field, task } = props;
  const sources = field.children.offered;
  const [picked, setPicked] = useState('');
  const inFile = isRecord(value) ? Object.keys(value)[0] : undefined;
  const source = sources.find(({ key }) => key === (inFile ?? (value === undefined ? picked : '')));
  const options = [
    { value: '', label: 'A list' },
    ...sources.map(({ key, label }) => ({ value: key, label })),
  ];
  const choose = (key: string): void => {
    setPicked(key);
    if (value !== undefined) setValue(null);
  };
  return (
    <>
      <Row field={field}>
        <Dropdown
          label={field.label}
          value={source?.key ?? ''}
          options={options}
          onChange={choose}
        />
      </Row>
      {source ? (
        <FieldList task={task} fields={[source]} />
      ) : (
        <ListControl
          task={task}
          field={{ ...field, label: 'Items', control: 'list' }}
          inherited={[]}
        />
      )}
    </>
  );
}

/** Each has its name as a heading. A name is given once, since other fields refer to it. */
function NamedGroupsControl(props: FieldProps): ReactNode {
  const [value, setValue] = useField(props);
  const [name, setName] = useState('');
  const newLabel = `New ${props.field.each ?? 'name'}`;
  const groups = isRecord(value) ? value : {};
  const fields = fieldsOfPart(props.field);
  const add = (): void => {
    if (name.trim() !== '') setValue({ ...groups, [name.trim()]: groups[name.trim()] ?? {} });
    setName('');
  };
  return (
    <>
      {Object.entries(groups).map(([label, group], _at, all) => {
        const others = all.filter(([other]) => other !== label);
        return (
          <Group
            key={label}
            label={label}
            onRemove={() => setValue(others.length > 0 ? Object.fromEntries(others) : null)}
          >
            <PartOfField
              values={isRecord(group) ? group : {}}
              onChange={(values, typed) => setValue({ ...groups, [label]: values }, typed)}
            >
              {(part) => <FieldList task={part} fields={fields} />}
            </PartOfField>
          </Group>
        );
      })}
      <Row field={{ label: newLabel, description: props.field.description }}>
        <div
          onKeyDown={({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && add()}
        >
          <TextField
            label={newLabel}
            placeholder="Its name, then Enter"
            value={name}
            inDocument={name === ''}
            onChange={setName}
          />
        </div>
      </Row>
    </>
  );
}

function Group({
  label,
  onRemove,
  children,
}: {
  label: string;
  onRemove: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="group rows" role="group" aria-label={label}>
      <div className="group-header">
        {label}
        <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />
      </div>
      {children}
    </div>
  );
}

function usualAgent({ workflow, setup }: InspectorModel): string {
  const { defaults } = withInherited(workflow.fields, workflow.inherited);
  return agentFieldsOf(defaults).agent ?? setup.preferredAgent ?? NATIVE_NAMES[0];
}
