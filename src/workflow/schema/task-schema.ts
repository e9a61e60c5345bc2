/** The clean form of a task, and the fields that it shares with the workflow around it. */
import * as z from 'zod';
import { CATALOGUE } from '../../agents/catalogue';
import { durationMs } from '../duration';
import { withoutExpressions } from '../expressions';
import { MAX_CANDIDATES } from '../limits';
import { BUILT_IN_NAMES, NATIVE_NAMES, CHOICE_RULES, UPSTREAM_POLICIES } from '../model';
import { isBranchName, patternStaysInside, repositoryFolder, repositoryPath } from '../paths';
import { alternatives } from '../spelling';
import { argument, boolean, field, group, integer, line, listOf, oneOf, text } from './field';
import { runsOn } from './runs-on-schema';

const branchName = line.refine(
  (name) => isBranchName(withoutExpressions(name)),
  'must be a name that git accepts for a branch, such as feature/search',
);

const INSIDE = 'must be a path inside the repository, relative to its top';
const pathInRepository = line.refine((path) => repositoryPath(path) !== null, INSIDE);

export const budget = z.object(
  {
    usd: field(
      z.number('must be an amount of dollars, such as 5 or 0.50').min(0, 'must be 0 or more'),
      {
        label: 'Dollars',
        description: 'The cost that agents report. Codex reports none, so only tokens limit it.',
        control: 'amount',
        fallback: 'no limit',
        mistakenFor: ['cost', 'dollars'],
      },
    ),
    tokens: field(
      z.int('must be a number of tokens, such as 500000 or 2M').min(0, 'must be 0 or more'),
      {
        label: 'Tokens',
        description: 'Input and output tokens together, cached ones included.',
        control: 'amount',
        fallback: 'no limit',
      },
    ),
  },
  'must be a mapping such as { usd: 5 } or { tokens: 2M }',
);

const ITEMS = 'must be a list of items, { files: <glob> } or { lines: <path> }';
const itemSource = z
  .object(
    {
      files: field(line.refine(patternStaysInside, 'must stay inside the repository'), {
        label: 'Files',
        description:
          "A glob, from the top of the repository. Each file of the task's baseline that matches is an item. With a slash at its end, each folder.",
        control: 'text',
        mistakenFor: ['glob'],
      }),
      lines: field(pathInRepository, {
        label: 'Lines',
        description: "A file in the task's baseline. Each line that is not empty is an item.",
        control: 'text',
        mistakenFor: ['file'],
      }),
    },
    ITEMS,
  )
  .refine(
    ({ files, lines }) => (files === undefined) !== (lines === undefined),
    'must have either files or lines',
  );

export function acceptance(...standsFor: string[]): z.ZodOptional<z.ZodType<string>> {
  return field(oneOf(['none', 'always', 'done']), {
    label: 'Accepted automatically',
    description: `CodeDAG's way to say ${standsFor.join('.')}: none is true; always and done are false.`,
    control: 'choice',
    hidden: true,
    standsFor,
  });
}

export const excludeWorkspaces = field(z.unknown(), {
  label: 'Excluded workspaces',
  description: 'Accepted for files written for CodeDAG. It has no effect.',
  control: 'data',
  hidden: true,
});

export const description = field(text, {
  label: 'Description',
  description: 'A note for people. No session sees it.',
  control: 'long-text',
  mistakenFor: ['desc', 'note', 'notes', 'comment'],
});

export const agentFields = {
  agent: field(z.string('must be the name of an agent'), {
    label: 'Agent',
    description: `The program that does the work: ${alternatives([...CATALOGUE.map(({ label }) => label), 'one that is declared under agents'])}.`,
    control: 'agent',
    suggestions: BUILT_IN_NAMES,
    fallback: 'the setting, else the first one found on PATH',
  }),
  mode: field(line, {
    label: 'Mode',
    description: 'What the agent may do without asking.',
    control: 'mode',
    suggestions: [...new Set(CATALOGUE.flatMap(({ modes }) => modes.words))],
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
    suggestions: [...new Set(CATALOGUE.flatMap(({ efforts }) => efforts))],
    fallback: "the agent's own setting",
  }),
};

export const agentGroup = z.object(
  agentFields,
  `must be a mapping such as { agent: ${NATIVE_NAMES[0]} }`,
);

const promptFile = field(line, {
  label: 'Prompt file',
  description: 'A file that holds the prompt, relative to the workflow file.',
  control: 'text',
});

/** Strict, so that a command that YAML took for a mapping does not pass for one. */
const reviewer = z.strictObject({
  ...agentFields,
  prompt: field(text, {
    label: 'Prompt',
    description: 'What the agent is to look for. Plait adds the task and how to give a verdict.',
    control: 'long-text',
    mistakenFor: ['instruction', 'instructions'],
  }),
  promptFile,
});

export type ReviewerData = z.infer<typeof reviewer>;

export const checks = listOf(
  z.union([reviewer, text], 'must be a command, or a mapping with an agent and a prompt'),
);

const HOW_MANY = `must be a number from 1 to ${MAX_CANDIDATES}, or a list of that many mappings such as { agent: ${NATIVE_NAMES[0]} }`;

export const inheritedFields = {
  check: field(checks, {
    label: 'Checks',
    description:
      'What must pass before the result is accepted: a command, an agent that reviews it, or a list of them.',
    control: 'checks',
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
  statusNote: field(boolean, {
    label: 'Status note',
    description:
      'Tell the agent to end with "PLAIT: done" or "PLAIT: blocked: <why>", and stop for review when it is blocked or asks a question.',
    control: 'boolean',
    fallback: 'true',
  }),
  onUpstreamChange: field(oneOf(UPSTREAM_POLICIES), {
    label: 'On upstream change',
    description:
      "What becomes of an agent's work when what it inherits changes. update: a new session brings it in line. keep: it stays if it applies and passes its checks, and is updated otherwise. redo: the task starts afresh.",
    control: 'choice',
    fallback: 'update',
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
        'The longest the task may work, such as 30m. Waiting for you or for a rate limit does not count. Under defaults, it also limits the final checks.',
      control: 'text',
      mistakenFor: ['time', 'timeLimit'],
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
      description:
        'Extra variables for the agent and for commands. Under defaults, the final checks get them too.',
      control: 'map',
      mistakenFor: ['environment'],
    },
  ),
  cwd: field(
    line.refine((path) => repositoryFolder(path) !== null, INSIDE),
    {
      label: 'Working folder',
      description:
        'Where the agent, the command and the checks start, from the top of the repository. Under defaults, the final checks start there too.',
      control: 'text',
      fallback: 'the top of the repository',
      synonyms: ['working-directory'],
      mistakenFor: ['dir', 'directory', 'workdir'],
    },
  ),
  allowEmpty: field(boolean, {
    label: 'Allow no changes',
    description: 'Accept a result that changes nothing.',
    control: 'boolean',
    fallback: 'false for an agent, true for a command',
  }),
  budget: field(budget, {
    label: 'Task budget',
    description:
      'The most that one task may spend in a run, with its reviewers, candidates and resolvers. At the limit it waits, with its work kept.',
    control: 'group',
  }),
  runsOn,
};

export const taskSchema = group({
  id: field(line.regex(/^(?!@)/, 'cannot start with "@", which is reserved'), {
    label: 'Id',
    description: 'The unique name by which other tasks depend on this one.',
    control: 'text',
    mistakenFor: ['name'],
  }),
  title: field(text, {
    label: 'Title',
    description: "Shown in the graph, and the subject of the task's commit. No session sees it.",
    control: 'text',
    fallback: 'the id',
    mistakenFor: ['name', 'label'],
  }),
  description,
  dependencies: field(listOf(text), {
    label: 'Dependencies',
    description:
      'The tasks whose results this one starts from. It sees nothing of any task outside its upstream.',
    control: 'ids',
    synonyms: ['dependsOn', 'needs'],
    mistakenFor: ['dependency', 'deps', 'requires', 'after'],
  }),
  ...agentFields,
  prompt: field(text, {
    label: 'Prompt',
    description: "The session's first message, and all that it is told.",
    control: 'long-text',
    synonyms: ['details'],
    overridesSynonyms: true,
    mistakenFor: ['instruction', 'instructions'],
  }),
  promptFile,
  run: field(text, {
    label: 'Command',
    description: 'A shell command, run in a terminal in place of an agent.',
    control: 'command',
    mistakenFor: ['command', 'cmd', 'script', 'exec'],
  }),
  outputs: field(listOf(pathInRepository), {
    label: 'Outputs',
    description: 'Paths that must exist in the result. An ignored file does not count.',
    control: 'list',
  }),
  ...inheritedFields,
  forEach: field(z.union([itemSource, listOf(line)], ITEMS), {
    label: 'For each',
    description:
      'Makes one task for each item, with the id id[item]. Its fields read ${{ item }}, and its commands PLAIT_ITEM. To depend on it is to depend on all of them.',
    control: 'list-or-group',
    mistakenFor: ['matrix', 'strategy', 'each', 'items'],
  }),
  candidates: field(
    z.union(
      [
        listOf(agentGroup).min(1, HOW_MANY).max(MAX_CANDIDATES, HOW_MANY),
        integer.min(1, HOW_MANY).max(MAX_CANDIDATES, HOW_MANY),
      ],
      HOW_MANY,
    ),
    {
      label: 'Candidates',
      description:
        'Do the task several times from the same baseline, and keep one result. A number, or a list with the agent, mode, model and effort of each.',
      control: 'candidates',
      mistakenFor: ['attempts', 'bestOf'],
    },
  ),
  choose: field(
    z.union(
      [reviewer, oneOf(CHOICE_RULES)],
      `must be ${CHOICE_RULES.join(', ')}, or a mapping with an agent and a prompt`,
    ),
    {
      label: 'Choose',
      description:
        'How the winner is found among the candidates that pass. review: you pick. first: the first to pass. in-order: one at a time, until one passes. An agent and a prompt: it compares them in pairs.',
      control: 'choice-or-group',
      fallback: 'review',
      mistakenFor: ['judge', 'pick', 'winner'],
    },
  ),
  branchName: field(branchName, {
    label: 'Branch name',
    description: 'A fixed name for the branch. It is refused if you or another run have it.',
    control: 'text',
    fallback: 'plait/<workflow>/<run number>/task/<id>',
  }),
  autoAccepted: acceptance('review'),
  excludeWorkspaces,
});

export type TaskData = z.infer<typeof taskSchema>;
