import { INSTRUCTION_KEYS, WORKFLOW_FIELDS, type WorkflowField, type FieldSet } from './fields';
import { MAX_CANDIDATES, MAX_TASKS } from './limits';

type Schema = Record<string, unknown>;

const TEXT = { type: 'string' };
const VALUE = { type: ['string', 'number', 'boolean'] };
const ID = { type: ['string', 'number'] };

/** The clean form of a workflow file, for other tools. Plait itself reads looser files too. */
export function workflowJsonSchema(): Schema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Plait workflow',
    ...groupOf(WORKFLOW_FIELDS),
    required: ['tasks'],
  };
}

function groupOf({ all }: FieldSet): Schema {
  const properties = all.flatMap((field) => {
    const schema = { title: field.label, description: field.description, ...valueOf(field) };
    return keysOf(field).map((key) => [key, schema] as const);
  });
  const required = all.filter((field) => field.required).map(({ key }) => key);
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    patternProperties: { '^x-': {} },
    additionalProperties: false,
  };
}

function valueOf(field: WorkflowField): Schema {
  const { key, control, choices, suggestions, children } = field;
  switch (control) {
    case 'boolean':
    case 'integer':
      return { type: control };
    case 'amount':
      return { type: ['number', 'string'] };
    case 'list-or-group':
      return { anyOf: [{ type: 'array', items: ID }, groupOf(children)] };
    case 'named-groups':
      return {
        type: 'object',
        additionalProperties: { anyOf: [groupOf(children), { type: 'null' }] },
      };
    case 'choice':
      return { enum: choices };
    case 'list':
      return oneOrMany(key === 'options' || key === 'command' ? VALUE : TEXT);
    case 'ids':
      return oneOrMany(ID);
    case 'map':
      return { type: 'object', additionalProperties: VALUE };
    case 'group':
    case 'optional-group':
      return groupOf(children);
    case 'group-or-false':
      return { anyOf: [groupOf(children), { const: false }] };
    case 'checks':
      return oneOrMany({ anyOf: [TEXT, groupOf(children)] });
    case 'candidates':
      return {
        anyOf: [
          { type: 'integer', minimum: 1, maximum: MAX_CANDIDATES },
          { type: 'array', minItems: 1, maxItems: MAX_CANDIDATES, items: groupOf(children) },
        ],
      };
    case 'choice-or-group':
      return { anyOf: [{ enum: choices }, groupOf(children)] };
    case 'variant': {
      const oneOf = children.all.map(({ key }) => ({ required: [key] }));
      return { anyOf: [{ enum: choices }, { ...groupOf(children), oneOf }] };
    }
    case 'manifest':
      return { type: 'object' };
    case 'tasks':
      return { type: 'array', minItems: 1, maxItems: MAX_TASKS, items: taskOf(children) };
    case 'data':
      return {};
    case 'text':
    case 'long-text':
    case 'command':
    case 'agent':
    case 'mode':
      if (key === 'default') return VALUE;
      return key === 'id' || field.mayBeNumber ? ID : { ...TEXT, examples: suggestions };
  }
}

function taskOf(fields: FieldSet): Schema {
  const instructions = fields.all.filter(({ key }) => INSTRUCTION_KEYS.includes(key));
  const oneOf = instructions.map((field) => ({
    anyOf: keysOf(field).map((key) => ({ required: [key] })),
  }));
  return { ...groupOf(fields), required: ['id'], oneOf };
}

function keysOf({ key, synonyms = [] }: WorkflowField): string[] {
  return [key, ...synonyms];
}

function oneOrMany(item: Schema): Schema {
  return { anyOf: [item, { type: 'array', items: item }] };
}
