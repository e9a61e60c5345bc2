import { NATIVE_AGENTS } from '../agents/catalogue';
import { descriptorOf, type AgentName } from './model';

const [FIRST_AGENT, SECOND_AGENT] = NATIVE_AGENTS;

/** The `workspace` that a repository's lock files suggest. `setup` needs no quotes in YAML. */
export interface ProposedSetup {
  setup: string;
  setupInputs: string[];
  keep: string[];
}

function workspaceOf({ setup, setupInputs, keep }: ProposedSetup): string {
  const list = (patterns: string[]): string =>
    `[${patterns.map((it) => (it.startsWith('*') ? `'${it}'` : it)).join(', ')}]`;
  return `workspace:
  # Setup is skipped in a worktree where it has passed on the same inputs.
  setup: ${setup}
  setupInputs: ${list(setupInputs)}
${keep.length > 0 ? `  keep: ${list(keep)}\n` : ''}`;
}

function modeLine(agent: AgentName): string {
  const { editing } = descriptorOf({ agent }).modes;
  return editing === null ? '' : `  mode: ${editing}\n`;
}

/** What `plait init` writes. It runs as it is in any repository, and only adds notes. */
export const exampleFor = (
  agent: AgentName,
  proposed: ProposedSetup | null = null,
): string => `# Each task runs in a fresh session, in its own git worktree.
# A task sees your last commit plus the results of the tasks it depends on, and nothing else.
description: Write a newcomer's guide to this repository.
defaults:
  agent: ${agent}
${modeLine(agent)}${proposed ? workspaceOf(proposed) : ''}tasks:
  - id: layout
    title: Describe the layout
    prompt: |
      Look through this repository, and describe its main folders and how they fit together
      in docs/guide/layout.md. Keep it under a page. Change no other file.
    outputs: [docs/guide/layout.md]

  - id: commands
    title: List the commands
    prompt: |
      Find out from this repository's files how it is built, run and tested, without running
      anything. Write the commands to docs/guide/commands.md. Change no other file.
    outputs: [docs/guide/commands.md]

  - id: welcome
    title: Write the front page
    dependencies: [layout, commands]
    prompt: |
      Read docs/guide/layout.md and docs/guide/commands.md. Write docs/guide/README.md: a short
      welcome for a new contributor that links to both. Change no other file.
    outputs: [docs/guide/README.md]
`;

interface Template {
  label: string;
  detail: string;
  /** `goal` is one line. Hand-off files go to a folder named after the workflow. */
  write(goal: string, folder: string, proposed?: ProposedSetup | null): string;
}

const HEADER = `# Each task runs in a fresh session that is told its prompt and nothing else.
# It sees your last commit plus the results of the tasks it depends on.
`;

const settings = (proposed?: ProposedSetup | null): string => `
# Without a mode, the agent asks before it acts, as it does in your terminal.
# defaults: { agent: ${FIRST_AGENT.id}, mode: ${FIRST_AGENT.modes.editing} }
${proposed ? workspaceOf(proposed) : '# workspace: { setup: npm install }\n'}# finalCheck: npm test

`;

export const TEMPLATES: Template[] = [
  {
    label: 'Plan, build in parallel, verify',
    detail: 'You review a plan. Two sessions build a part each, and a last one checks the whole.',
    write: (goal, folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: plan
    title: Plan the work
    prompt: |
      Goal: ${goal}

      Study this repository and write a plan to ${folder}/plan.md. State the goal and how to tell
      that it is met. Cut the work into "Part 1" and "Part 2", which two people could build at the
      same time without talking: list the files of each, with none in both, and spell out every
      interface between them. Change no other file.
    outputs: [${folder}/plan.md]
    review: true

  - id: part-1
    title: Build part 1
    dependencies: [plan]
    prompt: |
      Read ${folder}/plan.md and build its Part 1, with tests. Someone else is building Part 2:
      leave its files alone, and keep to the interfaces in the plan.

  - id: part-2
    title: Build part 2
    dependencies: [plan]
    prompt: |
      Read ${folder}/plan.md and build its Part 2, with tests. Someone else is building Part 1:
      leave its files alone, and keep to the interfaces in the plan.

  - id: verify
    title: Verify the whole
    dependencies: [part-1, part-2]
    prompt: |
      Both parts of ${folder}/plan.md have just been merged for the first time. Run the tests, try
      the result against the plan's goal, and fix what does not fit. End by saying what you
      checked and what still fails.
    allowEmpty: true
`,
  },
  {
    label: 'One agent builds, the other reviews',
    detail: `${FIRST_AGENT.label} builds, ${SECOND_AGENT.label} reviews, and a fresh session acts on the findings.`,
    write: (goal, folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: build
    title: Build it
    agent: ${FIRST_AGENT.id}
    prompt: |
      Goal: ${goal}

      Build this, with tests. Then write the goal, the files you changed and your reasons to
      ${folder}/changes.md, for a reviewer who has not seen this conversation.
    outputs: [${folder}/changes.md]

  - id: review
    title: Review it
    dependencies: [build]
    agent: ${SECOND_AGENT.id}
    prompt: |
      Review the work that ${folder}/changes.md describes. Read the code, and do not take the
      description on trust. Write each fault to ${folder}/review.md, the worst first, with its
      file, its line and a way to see it. If there is none, write that. Change no other file.
    outputs: [${folder}/review.md]

  - id: fix
    title: Act on the review
    dependencies: [review]
    agent: ${FIRST_AGENT.id}
    prompt: |
      ${folder}/review.md reviews the work that ${folder}/changes.md describes. Check each
      finding. Fix those that are right, each with a test, and say why the others are wrong.
    allowEmpty: true
    review: true
`,
  },
  {
    label: 'Plan, build and review',
    detail: `You review a plan. ${FIRST_AGENT.label} builds it, and goes on until ${SECOND_AGENT.label} passes the work.`,
    write: (goal, folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: plan
    title: Plan the work
    prompt: |
      Goal: ${goal}

      Study this repository and write a plan to ${folder}/plan.md: the goal, the files to change,
      and how to tell that the goal is met. Change no other file.
    outputs: [${folder}/plan.md]
    review: true

  - id: build
    title: Build it
    dependencies: [plan]
    agent: ${FIRST_AGENT.id}
    prompt: |
      Build what ${folder}/plan.md describes, with tests.
    # A review that fails goes back to the session that did the work.
    check:
      - agent: ${SECOND_AGENT.id}
        prompt: |
          Review this change against ${folder}/plan.md, and run the tests. Fail it only for a
          fault that you can show, or a part of the plan that is missing.
`,
  },
  {
    label: 'Best of three',
    detail:
      'Three sessions do the same task, and a fourth compares them. It costs about four times as much.',
    write: (goal, _folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: build
    title: Build it
    prompt: |
      Goal: ${goal}

      Build this, with tests.
    # Only candidates that pass the checks can win.
    # check: npm test
    candidates:
      - agent: ${FIRST_AGENT.id}
      - agent: ${SECOND_AGENT.id}
      - agent: ${FIRST_AGENT.id}
    # To pick one yourself, write "choose: review".
    choose:
      agent: ${SECOND_AGENT.id}
      prompt: |
        Prefer the result that meets the whole goal and proves it with tests. Between equals,
        prefer the smaller and plainer change.
`,
  },
  {
    label: 'Tests and code from one contract',
    detail:
      'You review a contract. Tests and code are written without seeing each other, then meet.',
    write: (goal, folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: contract
    title: Write the contract
    prompt: |
      Goal: ${goal}

      Study this repository and write a contract to ${folder}/contract.md: the exact names, files,
      inputs, outputs and errors, with examples and edge cases. One person will write the tests
      from it and another the code, and they cannot ask you anything. Change no other file.
    outputs: [${folder}/contract.md]
    review: true

  - id: tests
    title: Write the tests
    dependencies: [contract]
    prompt: |
      Write tests for everything that ${folder}/contract.md promises, in this repository's style.
      The code does not exist yet, so they will fail. Write only tests.

  - id: code
    title: Write the code
    dependencies: [contract]
    prompt: |
      Implement ${folder}/contract.md. Someone else is writing the tests, so add none.

  - id: reconcile
    title: Make them agree
    dependencies: [tests, code]
    prompt: |
      The tests and the code for ${folder}/contract.md were written apart. Run the tests. Where one
      fails, the contract decides which side is wrong: fix that side. Never weaken a test that
      the contract supports.
    allowEmpty: true
`,
  },
  {
    label: 'One task',
    detail: 'The smallest start. Add tasks in the text or in the graph.',
    write: (goal, _folder, proposed) => `${HEADER}${settings(proposed)}tasks:
  - id: first
    prompt: |
      Goal: ${goal}
`,
  },
];
