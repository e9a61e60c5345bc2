/** Workflows as people write them, each with a feature that an edit must not disturb. */

const TIDY = `# The search feature.
defaults:
  agent: claude # for now
  mode: acceptEdits
tasks:
  # Design comes first.
  - id: plan
    title: 'Design the API'
    prompt: | # keep it short
      Read docs/search.md.

      # Not a comment
      Write docs/search-api.md.
    outputs: [docs/search-api.md]

  - id: server
    dependencies: [plan] # needs the design
    prompt: "Implement it."
    check: npm test
      # a stray comment

  - title: The page
    id: page
    dependencies:
      - plan # the contract
    prompt: >
      Build the
      page.
    env:
      PORT: 80 # default

  - id: format
    dependencies: [ server, page ]
    run: npx prettier --write .
finalCheck: npm test
# The end.
`;

const LOOSE = `---
Max_Concurrency: "2"
taskAutoAccepted: always
tasks:
-   ID: 1
    details: One # first
    autoAccepted: none
-   ID: 1.10
    depends_on: 1
    details:
        Two, on
        two lines
    title:
-   ID: 设计 API
    depends_on: 1, 1.10
    details: Three
-   {ID: last, depends_on: ["1", '设计 API',], details: Four}`;

const ANCHORED = `x-base: &base
  agent: codex
  needs: [a]
  check: &checks [npm test]
x-defaults: &usual { mode: auto, timeout: 1h }
defaults: *usual
tasks:
  - &first
    id: a
    prompt: &text Do it.
    model: &model big
  - <<: *base
    id: b
    prompt: *text
  - id: c
    needs: &both [a, b]
    prompt: *text
    check: *checks
  - id: d
    needs: *both
    run: make
  - <<: *first
    id: e
finalCheck: *checks
`;

const FLOW = `{ tasks: [
  { id: a, prompt: One }, # first
  { id: b, needs: [a], prompt: 'Two' },
  { id: c, needs: [
      a, # why
      b
    ], run: make }
] }
`;

const DATA = {
  defaults: { agent: 'claude' },
  tasks: [
    { id: 1, prompt: 'One' },
    { id: 'b', dependsOn: [1], prompt: 'Two\nlines', env: { A: '1' } },
    { id: 'c', dependsOn: [1, 'b'], run: 'make' },
  ],
};

const COMMENTED_JSON = `// The plan.
{
  "tasks": [
    { "id": "a", "prompt": "One" }, // first
    /* second */
    {
      "id": "b", // why not
      "dependencies": ["a",],
      "prompt": "Two",
    },
  ],
}
`;

export const SAMPLES = {
  'empty.yaml': '',
  'empty.json': '',
  'comment.yaml': '# Nothing yet',
  'no-tasks.yaml': 'tasks: [] # later\n',
  'braces.json': '{}',
  'tidy.yaml': TIDY,
  'windows.yaml': `\uFEFF${TIDY.replaceAll('\n', '\r\n')}`,
  'loose.yaml': LOOSE,
  'anchored.yaml': ANCHORED,
  'flow.yaml': FLOW,
  'spaces.json': `${JSON.stringify(DATA, null, 2)}\n`,
  'tabs.json': JSON.stringify(DATA, null, '\t').replaceAll('\n', '\r\n'),
  'minified.json': JSON.stringify(DATA),
  'commented.json': COMMENTED_JSON,
};
