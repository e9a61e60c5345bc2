// The controls for a single value, and what holds where it is left out.
import { useState, type ReactNode } from 'react';
import {
  agentNamed,
  chooseAgent,
  isFullAccess,
  modeChoices,
} from '../../../src/workflow/agent-choice';
import { BUILT_IN_NAMES, descriptorOf, type AgentChoice } from '../../../src/workflow/model';
import { withInherited } from '../../../src/workflow/partial-workflow';
import { Icon } from '../../controls/icon';
import { Checkbox, Dropdown, type Option } from '../../controls/toolkit';
import { agentFieldsOf, elsewhereOf, knownAgentsOf, listOf, textOf, valueAt } from '../cards';
import {
  Row,
  TextBox,
  useField,
  useInspector,
  type FieldProps,
  type InspectorModel,
} from './field-row';

export const CHOICE_LABELS: Partial<Record<string, string>> = {
  exit: 'The program exits with 0',
  finish: 'You finish the task',
  'isolated-branches': 'Isolated branches',
  'shared-workspace': 'Shared workspace',
  docker: 'Docker',
  podman: 'Podman',
  update: 'Update the work',
  keep: 'Keep it if it passes',
  redo: 'Redo the task',
  review: 'You pick (default)',
  first: 'The first to pass',
  'in-order': 'One at a time, until one passes',
};

/** Cannot be the name of a mode. */
const OTHER_MODE = ' other';
const FULL_ACCESS_ELSEWHERE = 'Does anything in its container, without asking.';

/** An empty box takes the default, while an empty list turns the default off. */
export function ListControl({
  inherited,
  ...props
}: FieldProps & { inherited: string[] }): ReactNode {
  const [value, setValue] = useField(props);
  const none = Array.isArray(value) && value.length === 0;
  return (
    <Row field={props.field}>
      <TextBox {...props} placeholder={none ? 'none' : inherited.join('\n') || undefined} />
      {inherited.length > 0 && (none || value === undefined) && (
        <Checkbox
          label={`No ${props.field.label.toLowerCase()}`}
          value={none}
          onChange={(checked) => setValue(checked ? [] : null)}
        />
      )}
    </Row>
  );
}

export function ChoiceControl({
  inherited,
  ...props
}: FieldProps & { inherited: string }): ReactNode {
  const [value, setValue] = useField(props);
  const { field } = props;
  const usual = inherited || field.choices.find((choice) => choice === field.fallback);
  const options = optionsOf(
    [...field.choices, ...listOf(value)],
    usual,
    (it) => CHOICE_LABELS[it] ?? it,
  );
  return (
    <Row field={field}>
      <Dropdown
        label={field.label}
        value={textOf(value)}
        options={options}
        onChange={(choice) => setValue(choice || null)}
      />
    </Row>
  );
}

export function AgentControl({
  inherited,
  ...props
}: FieldProps & { inherited: string }): ReactNode {
  const { send, workflow, setup } = useInspector();
  const [value] = useField(props);
  const { field, task } = props;
  const { declared } = knownAgentsOf(workflow.fields, setup.preferredAgent);
  const names = [...BUILT_IN_NAMES, ...Object.keys(declared), ...listOf(value)];
  const options = optionsOf(names, inherited, (it) => descriptorOf(agentNamed(it, declared)).label);

  const choose = (choice: string): void => {
    const changes = [{ path: field.path, value: choice || null }];
    // A mode that only other agents have would leave the task unable to start.
    const agent = choice || inherited;
    const modePath = [...field.path.slice(0, -1), 'mode'];
    const mode = valueAt((task ?? workflow).fields, modePath);
    const hasMode = (name: string): boolean =>
      modeChoices(agentNamed(name, declared)).some((known) => known.value === mode);
    if (names.includes(agent) && names.some(hasMode) && !hasMode(agent))
      changes.push({ path: modePath, value: null });
    send({ kind: 'set-fields', task: task?.id ?? null, changes });
  };
  return (
    <Row field={field}>
      <Dropdown label={field.label} value={textOf(value)} options={options} onChange={choose} />
    </Row>
  );
}

function optionsOf(
  choices: string[],
  usual: string | undefined,
  labelOf: (choice: string) => string,
): Option[] {
  return [
    { value: '', label: usual ? `${labelOf(usual)} (default)` : 'Default' },
    ...[...new Set(choices)].map((choice) => ({ value: choice, label: labelOf(choice) })),
  ];
}

export function ModeControl({
  inherited,
  ...props
}: FieldProps & { inherited: string }): ReactNode {
  const model = useInspector();
  const agent = agentOf(model, props);
  const [value, setValue] = useField(props);
  const [typing, setTyping] = useState(false);
  const mode = textOf(value);
  const isLocal = !elsewhereOf(runsOnOf(model, props));
  const choices = modeChoices(agent).map((choice) =>
    choice.fullAccess && !isLocal ? { ...choice, allows: FULL_ACCESS_ELSEWHERE } : choice,
  );
  const other = typing || (mode !== '' && !choices.some((choice) => choice.value === mode));
  const options: Option[] = [
    { value: '', label: inherited ? `${inherited} (default)` : "Agent's own setting" },
    ...choices.map((choice) => ({
      value: choice.value,
      label: choice.value,
      detail: choice.allows,
    })),
    { value: OTHER_MODE, label: 'Other…' },
  ];
  const effective = mode || inherited;
  const allows = choices.find((choice) => choice.value === effective)?.allows;
  const note =
    isLocal && isFullAccess(agent, effective || null) ? (
      <>
        <Icon name="warning" /> {allows ?? 'Does anything you can do on this machine.'}
      </>
    ) : (
      allows
    );

  return (
    <Row field={props.field} note={note}>
      <Dropdown
        label={props.field.label}
        value={other ? OTHER_MODE : mode}
        options={options}
        onChange={(choice) => {
          setTyping(choice === OTHER_MODE);
          if (choice !== OTHER_MODE) setValue(choice || null);
        }}
      />
      {other && (
        <div onFocus={() => setTyping(true)}>
          <TextBox {...props} />
        </div>
      )}
    </Row>
  );
}

/** The agent that a field belongs to, with what the defaults hand it. */
export function agentOf(
  { workflow, setup }: InspectorModel,
  { task, field }: FieldProps,
): AgentChoice {
  const { agent } = agentFieldsOf(valueAt((task ?? workflow).fields, field.path.slice(0, -1)));
  const own = { agent, mode: null, model: null, effort: null };
  return chooseAgent(
    own,
    agentFieldsOf(withInherited(workflow.fields, workflow.inherited).defaults),
    knownAgentsOf(workflow.fields, setup.preferredAgent),
  );
}

/** The `runsOn` of the agent that a field belongs to. A judge follows the default, not its task. */
export function runsOnOf({ workflow }: InspectorModel, { task, field }: FieldProps): unknown {
  const own = field.path.length === 1 ? task?.fields.runsOn : undefined;
  return own ?? valueAt(workflow.fields, ['defaults', 'runsOn']);
}

/** What holds where the field is left out, if that depends on the rest of the file or on settings. */
export function inheritedValue(model: InspectorModel, props: FieldProps): unknown {
  const {
    task,
    field: { key, path },
  } = props;
  const { fields, inherited } = model.workflow;
  if (path[0] === 'mergeConflictAgent' && !agentFieldsOf(fields.mergeConflictAgent).agent)
    return "the joining task's";
  if (!task) return valueAt({ ...inherited }, path);
  if (key === 'mode' || key === 'model' || key === 'effort') return agentOf(model, props)[key];
  const fromDefaults = valueAt(withInherited(fields, inherited), [
    'defaults',
    ...(path[0] === 'budget' ? path : [key]),
  ]);
  if (key === 'allowEmpty') return fromDefaults ?? task.fields.run !== undefined;
  return key === 'agent' ? (fromDefaults ?? model.setup.preferredAgent) : fromDefaults;
}

/** An empty field that would not reach its agent is not offered. */
export function isUnused(model: InspectorModel, props: FieldProps, value: unknown): boolean {
  const { key } = props.field;
  if (value !== undefined || (key !== 'mode' && key !== 'model' && key !== 'effort')) return false;
  return !descriptorOf(agentOf(model, props)).takes.includes(key);
}
