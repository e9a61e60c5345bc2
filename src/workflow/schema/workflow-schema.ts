/**
 * The clean form of a workflow file, and the one source of its fields. The reader, the inspector,
 * completion, hovers and the JSON Schema all derive from it.
 */
import * as z from 'zod';
import { DONE_WHEN } from '../../agents/descriptor';
import { NATIVE_NAMES, BOARD_IDS, EXECUTION_MODES, FOLLOW_UPS } from '../model';
import { patternStaysInside } from '../paths';
import { argument, boolean, field, group, integer, line, listOf, oneOf, text } from './field';
import {
  acceptance,
  agentFields,
  agentGroup,
  budget,
  checks,
  description,
  excludeWorkspaces,
  inheritedFields,
  taskSchema,
} from './task-schema';

const patterns = listOf(line.refine(patternStaysInside, 'must stay inside the repository'));

const input = group({
  description: field(text, {
    label: 'Description',
    description: 'What to give. People see it when they are asked for the value.',
    control: 'text',
  }),
  default: field(text, {
    label: 'Default',
    description: 'The value if none is given. Without it, one must be.',
    control: 'text',
    mayBeEmpty: true,
    mistakenFor: ['value'],
  }),
  options: field(listOf(text), {
    label: 'Options',
    description: 'The only values allowed.',
    control: 'list',
    mistakenFor: ['choices', 'enum', 'values'],
  }),
  required: field(boolean, {
    label: 'Required',
    description: 'As in GitHub Actions: false makes the default an empty text.',
    control: 'boolean',
    hidden: true,
  }),
  type: field(oneOf(['string', 'choice', 'boolean', 'number']), {
    label: 'Type',
    description: 'As in GitHub Actions. Every value is text; boolean allows only true and false.',
    control: 'choice',
    hidden: true,
  }),
});

const declaration = group({
  command: field(listOf(text), {
    label: 'Command',
    description:
      'The program, and then each of its arguments. ${{ prompt }} in one of them stands for the prompt. No shell reads them.',
    control: 'list',
    required: true,
    mayBeEmpty: true,
    mistakenFor: ['run', 'cmd', 'args', 'exec', 'path'],
  }),
  doneWhen: field(oneOf(DONE_WHEN), {
    label: 'Done when',
    description: 'exit: when the program exits with 0. finish: when you finish the task.',
    control: 'choice',
    fallback: 'exit',
  }),
});

/** A mapping whose keys are names that the file gives. */
function named<T extends z.ZodType>(type: T, example: string): z.ZodRecord<z.ZodString, T> {
  return z.record(z.string().regex(/^[A-Za-z][\w-]*$/), type, {
    error: ({ code }) =>
      code === 'invalid_key'
        ? 'names must start with a letter, and have only letters, digits, "-" and "_"'
        : `must be a mapping such as ${example}`,
  });
}

export const workflowSchema = group({
  description,
  inputs: field(named(input, 'ticket: { description: The number of the ticket }'), {
    label: 'Inputs',
    description:
      'Values that each run is given. Prompts read them as ${{ inputs.name }}, and commands as PLAIT_INPUT_NAME.',
    control: 'named-groups',
    each: 'input',
    mistakenFor: ['params', 'parameters', 'args', 'variables'],
  }),
  executionMode: field(oneOf(EXECUTION_MODES), {
    label: 'Execution mode',
    description:
      'Whether each task gets its own worktree and branch, or all work in your checkout as it is.',
    control: 'choice',
    fallback: 'isolated-branches',
  }),
  maxConcurrency: field(integer, {
    label: 'Tasks at once',
    description: 'How many tasks may be live at once. 0 or less is no limit.',
    control: 'integer',
    fallback: '4, or 1 in a shared workspace',
  }),
  baseRef: field(argument, {
    label: 'Base',
    description: 'The branch, tag or commit to start from. It is pinned when the run starts.',
    control: 'text',
    fallback: 'HEAD',
  }),
  agents: field(named(declaration, 'mine: { command: [my-agent, "${{ prompt }}"] }'), {
    label: 'Agents',
    description:
      "Other programs that tasks may name as their agent. Each runs in the task's terminal, and is started again for a follow-up.",
    control: 'named-groups',
    each: 'agent',
  }),
  defaults: field(group({ ...agentFields, ...inheritedFields }), {
    label: 'Defaults',
    description:
      'Settings for every task that does not give its own. Mode, model and effort reach only tasks of the default agent. The timeout and the environment also apply to the final checks.',
    control: 'group',
  }),
  workspace: field(
    group({
      setup: field(text, {
        label: 'Setup',
        description: 'A command run in the worktree before each task and before the final check.',
        control: 'command',
      }),
      setupInputs: field(patterns, {
        label: 'Setup inputs',
        description:
          'The files that the setup depends on, such as a lock file, in gitignore syntax. The setup is skipped in a worktree where it has passed on the same ones.',
        control: 'list',
        mistakenFor: ['inputs', 'lockFile', 'cacheKey'],
      }),
      copy: field(patterns, {
        label: 'Copy',
        description:
          'Ignored files to copy in from your checkout, in gitignore syntax. .worktreeinclude adds to them.',
        control: 'list',
      }),
      keep: field(patterns, {
        label: 'Keep',
        description: 'Ignored paths that may survive in a reused worktree, in gitignore syntax.',
        control: 'list',
      }),
    }),
    {
      label: 'Workspace',
      description: 'How each worktree is prepared.',
      control: 'group',
    },
  ),
  mergeConflictAgent: field(
    z.union(
      [agentGroup, z.literal(false)],
      `must be a mapping such as { agent: ${NATIVE_NAMES[0]} }, or false`,
    ),
    {
      label: 'Conflict agent',
      description: 'The agent that resolves merge conflicts, or false to leave every one to you.',
      control: 'group-or-false',
      fallback: "the joining task's agent and mode",
    },
  ),
  integration: field(boolean, {
    label: 'Integration',
    description:
      'Join the results of all tasks into one. Turn it off for unrelated tasks, which you publish or land one by one.',
    control: 'boolean',
    fallback: 'true',
  }),
  finalCheck: field(checks, {
    label: 'Final checks',
    description:
      'What must pass on the integrated result, and on whatever lands: a command, an agent that reviews it, or a list of them. They get the default timeout and environment.',
    control: 'checks',
  }),
  finalFix: field(agentGroup, {
    label: 'Final fix',
    description:
      'The agent that mends the integrated result when a final check fails. Its fix is a commit of its own.',
    control: 'optional-group',
    fallback: 'you fix it',
  }),
  finalReview: field(boolean, {
    label: 'Final review',
    description: 'Stop for your decision on the integrated result.',
    control: 'boolean',
    fallback: 'false',
  }),
  budget: field(budget, {
    label: 'Budget',
    description:
      'The most that the whole run may spend. At the limit, its sessions are interrupted with their work kept, and it is paused.',
    control: 'group',
  }),
  notify: field(text, {
    label: 'Notify',
    description:
      'A command that gets one JSON event on standard input when the run needs you, fails, meets its budget or is done.',
    control: 'command',
  }),
  ids: field(oneOf(BOARD_IDS), {
    label: 'Ids',
    description:
      'For the board: whether new tasks are numbered, or get short random ids, which never collide with those of another clone.',
    control: 'choice',
    fallback: 'sequential',
    boardOnly: true,
  }),
  followUps: field(oneOf(FOLLOW_UPS), {
    label: 'Follow-ups',
    description:
      'For the board: whether a task that an agent files may run at once, or is only proposed until you approve it.',
    control: 'choice',
    fallback: 'run',
    boardOnly: true,
  }),
  metadata: field(z.unknown(), {
    label: 'Metadata',
    description: 'Anything, for people and other tools. So is every key that starts with x-.',
    control: 'data',
  }),
  tasks: field(z.array(taskSchema, 'must be a list, with "- " before each task'), {
    label: 'Tasks',
    description: 'The tasks. Each runs in a fresh session, once its dependencies are accepted.',
    control: 'tasks',
    mistakenFor: ['steps', 'jobs'],
  }),
  $schema: field(text, {
    label: 'Schema',
    description: 'The JSON Schema of this file, for other tools.',
    control: 'text',
    hidden: true,
  }),
  taskAutoAccepted: acceptance('defaults', 'review'),
  dagAutoAccepted: acceptance('finalReview'),
  excludeWorkspaces,
});

export type WorkflowData = z.infer<typeof workflowSchema>;
