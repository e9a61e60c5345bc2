/**
 * The clean form of a workflow file, and the one source of its fields. The reader, the inspector,
 * completion, hovers and the JSON Schema all derive from it.
 */
import * as z from 'zod';
import { durationMs } from './duration';
import { AGENT_NAMES, EXECUTION_MODES } from './model';
import { MODE_WORDS } from './modes';
import { patternStaysInside, repositoryPath } from './paths';
import { alternatives } from './spelling';

// The webview's content security policy forbids the code that zod would generate.
z.config({ jitless: true });

/** How a field's value is read and edited. */
export type Control =
  | 'text'
  | 'long-text'
  | 'command'
  | 'boolean'
  | 'integer'
  /** One of `choices`. */
  | 'choice'
  /** Depends on the agent: see `modeChoices`. */
  | 'mode'
  /** A list of texts. */
  | 'list'
  /** A list of task ids. */
  | 'ids'
  /** Names with texts. */
  | 'map'
  /** Has fields of its own. */
  | 'group'
  /** A group, or `false`. */
  | 'group-or-false'
  | 'tasks'
  /** Anything. */
  | 'data';

export interface FieldNotes {
  label: string;
  description: string;
  control: Control;
  /** What holds when the field is absent, in words. */
  fallback?: string;
  /** Usual values, where others are allowed too. */
  suggestions?: readonly string[];
  /** Other keys that mean the same. */
  synonyms?: readonly string[];
  /** Accepted, but never offered. */
  hidden?: true;
  /** For CodeDAG's acceptance fields: the path of the review field that this one decides. */
  standsFor?: readonly string[];
}

export const fieldNotes = z.registry<FieldNotes>();

function field<T extends z.ZodType>(type: T, notes: FieldNotes): z.ZodOptional<T> {
  const optional = type.optional();
  fieldNotes.add(optional, notes);
  return optional;
}

// Each message completes a sentence that starts with the key.
const text = z.string('must be text').regex(/^[^\0]*$/, 'cannot hold a NUL character');
const line = z.string('must be text').regex(/^\P{Cc}*$/u, 'must be one line of text');
const argument = line.regex(/^(?!-)/, 'cannot start with "-"');
const boolean = z.boolean('must be true or false');
const integer = z.int('must be a whole number');
const oneOf = <const T extends readonly string[]>(words: T): z.ZodEnum<z.util.ToEnum<T[number]>> =>
  z.enum(words, `must be ${alternatives(words)}`);
const listOf = <T extends z.ZodType>(item: T): z.ZodArray<T> => z.array(item, 'must be a list');
const group = <T extends z.ZodRawShape>(shape: T): z.ZodObject<T> =>
  z.object(shape, 'must be a mapping of keys to values');

const branchName = line.refine(
  (name) => !/^[-/]|^(HEAD|@)$|[ ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[./]$/.test(name),
  'must be a name that git accepts for a branch, such as feature/search',
);
const patterns = listOf(line.refine(patternStaysInside, 'must stay inside the repository'));

function acceptance(...standsFor: string[]): z.ZodOptional<z.ZodType<string>> {
  return field(oneOf(['none', 'always', 'done']), {
    label: 'Accepted automatically',
    description: `CodeDAG's way to say ${standsFor.join('.')}: none is true; always and done are false.`,
    control: 'choice',
    hidden: true,
    standsFor,
  });
}

const excludeWorkspaces = field(z.unknown(), {
  label: 'Excluded workspaces',
  description: 'Accepted for files written for CodeDAG. It has no effect.',
  control: 'data',
  hidden: true,
});

const description = field(text, {
  label: 'Description',
  description: 'A note for people. No session sees it.',
  control: 'long-text',
});

const agentFields = {
  agent: field(oneOf(AGENT_NAMES), {
    label: 'Agent',
    description: 'The program that does the work: Claude Code or Codex.',
    control: 'choice',
    fallback: 'the setting, else the first one found on PATH',
  }),
  mode: field(line, {
    label: 'Mode',
    description: 'What the agent may do without asking.',
    control: 'mode',
    suggestions: MODE_WORDS,
    fallback: "the agent's own setting",
  }),
  model: field(argument, {
    label: 'Model',
    description: 'The model, by any name that the agent knows.',
    control: 'text',
    fallback: "the agent's own setting",
  }),
  effort: field(argument, {
    label: 'Effort',
    description: 'How hard the model thinks.',
    control: 'text',
    suggestions: ['low', 'medium', 'high', 'xhigh', 'max'],
    fallback: "the agent's own setting",
  }),
};

const inheritedFields = {
  check: field(listOf(text), {
    label: 'Checks',
    description: 'A command, or a list of them, that must pass before the result is accepted.',
    control: 'list',
  }),
  fixAttempts: field(integer.min(0, 'must be 0 or more'), {
    label: 'Fix attempts',
    description: 'How often a failed check or a missing output goes back to the same session.',
    control: 'integer',
    fallback: '2',
  }),
  review: field(boolean, {
    label: 'Review',
    description: 'Stop for your decision before the result goes downstream.',
    control: 'boolean',
    fallback: 'false',
  }),
  timeout: field(
    z
      .string('must be a duration such as 30m')
      .refine(
        (typed) => typed === 'none' || durationMs(typed) !== null,
        'must be a duration with a unit, such as 90s, 30m or 2h (24d at most), or none',
      ),
    {
      label: 'Timeout',
      description:
        'The longest the task may work, such as 30m. Waiting for you or for a rate limit does not count.',
      control: 'text',
      suggestions: ['10m', '30m', '2h', 'none'],
      fallback: 'none',
    },
  ),
  env: field(
    z.record(z.string().regex(/^[^=\s\0]+$/), text, {
      error: ({ code }) =>
        code === 'invalid_key'
          ? 'cannot name a variable with a space or "=" in it'
          : 'must be a mapping such as NAME: value',
    }),
    {
      label: 'Environment',
      description: 'Extra variables for the agent and for commands.',
      control: 'map',
    },
  ),
};

export const taskSchema = group({
  id: field(line.regex(/^(?!@)/, 'cannot start with "@", which is reserved'), {
    label: 'Id',
    description: 'The unique name by which other tasks depend on this one.',
    control: 'text',
  }),
  title: field(text, {
    label: 'Title',
    description: "Shown in the graph, and the subject of the task's commit. No session sees it.",
    control: 'text',
    fallback: 'the id',
  }),
  description,
  dependencies: field(listOf(text), {
    label: 'Dependencies',
    description:
      'The tasks whose results this one starts from. It sees nothing of any task outside its upstream.',
    control: 'ids',
    synonyms: ['dependsOn', 'needs'],
  }),
  ...agentFields,
  prompt: field(text, {
    label: 'Prompt',
    description: "The session's first message, and all that it is told.",
    control: 'long-text',
    synonyms: ['details'],
  }),
  promptFile: field(line, {
    label: 'Prompt file',
    description: 'A file that holds the prompt, relative to the workflow file.',
    control: 'text',
  }),
  run: field(text, {
    label: 'Command',
    description: 'A shell command, run in a terminal in place of an agent.',
    control: 'command',
  }),
  outputs: field(
    listOf(
      line.refine(
        (path) => repositoryPath(path) !== null,
        'must be a path inside the repository, relative to its top',
      ),
    ),
    {
      label: 'Outputs',
      description: 'Paths that must exist in the result. An ignored file does not count.',
      control: 'list',
    },
  ),
  ...inheritedFields,
  allowEmpty: field(boolean, {
    label: 'Allow no changes',
    description: 'Accept a result that changes nothing.',
    control: 'boolean',
    fallback: 'false for an agent, true for a command',
  }),
  branchName: field(branchName, {
    label: 'Branch name',
    description: 'A fixed name for the branch. It is refused if you or another run have it.',
    control: 'text',
    fallback: 'plait/<workflow>/<run number>/task/<id>',
  }),
  autoAccepted: acceptance('review'),
  excludeWorkspaces,
});

export const workflowSchema = group({
  description,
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
  defaults: field(group({ ...agentFields, ...inheritedFields }), {
    label: 'Defaults',
    description:
      'Settings for every task that does not give its own. Mode, model and effort reach only tasks of the default agent.',
    control: 'group',
  }),
  workspace: field(
    group({
      setup: field(text, {
        label: 'Setup',
        description: 'A command run in the worktree before each task and before the final check.',
        control: 'command',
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
      [group(agentFields), z.literal(false)],
      'must be a mapping such as { agent: claude }, or false',
    ),
    {
      label: 'Conflict agent',
      description: 'The agent that resolves merge conflicts, or false to leave every one to you.',
      control: 'group-or-false',
      fallback: "the joining task's agent and mode",
    },
  ),
  finalCheck: field(listOf(text), {
    label: 'Final checks',
    description: 'A command, or a list of them, that must pass on the integrated result.',
    control: 'list',
  }),
  finalReview: field(boolean, {
    label: 'Final review',
    description: 'Stop for your decision on the integrated result.',
    control: 'boolean',
    fallback: 'false',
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
export type TaskData = z.infer<typeof taskSchema>;
