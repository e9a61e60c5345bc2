/** The clean form of CodeDAG's project settings. */
import * as z from 'zod';
import { BUILT_IN_NAMES } from '../model';
import { spelledAs } from '../spelling';
import { field, group, listOf, oneOf } from './field';
import { workflowSchema } from './workflow-schema';

const { maxConcurrency, taskAutoAccepted, dagAutoAccepted, $schema } = workflowSchema.shape;

const agent = z.preprocess(
  (typed) => (typeof typed === 'string' ? (spelledAs(typed, BUILT_IN_NAMES) ?? typed) : typed),
  oneOf(BUILT_IN_NAMES),
);

export const settingsSchema = group({
  maxConcurrency,
  taskAutoAccepted,
  dagAutoAccepted,
  defaultAgent: field(agent, {
    label: 'Default agent',
    description: 'The agent of tasks that name none.',
    control: 'text',
  }),
  availableAgents: field(listOf(agent).min(1, 'must name an agent, or be removed to allow all'), {
    label: 'Available agents',
    description: 'The only agents that a workflow may use.',
    control: 'list',
  }),
  $schema,
});
