import { cpSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { readTaskList } from '../../../src/board/import/read';
import { compareIds } from '../../../src/board/task';
import { Problem } from '../../../src/common/problem';
import { importTaskList } from '../../../src/project/board-import';
import { useBoard } from '../../support/scratch-board';

const FIXTURES = join(projectRoot, 'test/fixtures/task-lists');
const LISTS = {
  'task-master': '.taskmaster/tasks/tasks.json',
  beads: '.beads/issues.jsonl',
  'spec-kit': 'specs/001-recipes/tasks.md',
  kiro: '.kiro/specs/recipes/tasks.md',
};
const textOf = (path: string) => readFileSync(join(FIXTURES, path), 'utf8');
const read = (text: string) => readTaskList({ path: 'list', text, neighbours: [] });
const edgesOf = (text: string) =>
  Object.fromEntries(read(text).tasks.map(({ id, dependencies }) => [id, dependencies]));

function useLists() {
  const board = useBoard();
  const { root, store } = board;
  cpSync(FIXTURES, root, { recursive: true });
  const tasks = async () => (await store.read()).tasks;
  return {
    ...board,
    tasks,
    load: (path: string, more = {}) =>
      importTaskList({
        file: join(root, path),
        checkout: root,
        boardFolder: store.folder,
        dryRun: false,
        ...more,
      }),
    edit: (path: string, change: (text: string) => string) =>
      writeFileSync(join(root, path), change(readFileSync(join(root, path), 'utf8'))),
    /** One line for each task. */
    outline: async () =>
      (await tasks()).map(({ id, subject, status, manual, blockedBy }) =>
        [
          id,
          subject,
          status === 'completed' && '✓',
          manual && '(manual)',
          blockedBy.length > 0 && `← ${blockedBy.toSorted(compareIds).join(' ')}`,
        ]
          .filter(Boolean)
          .join(' '),
      ),
  };
}

test('Task Master: one task each, with the subtasks as a checklist', async () => {
  const { load, outline, tasks } = useLists();
  const { notes } = await load(LISTS['task-master']);
  expect(await outline()).toEqual([
    '1 Store recipes ✓',
    '2 Serve recipes ← 1 4',
    '3 Share recipes (manual) ← 2',
    '4 Sign in',
  ]);
  expect((await tasks())[1]!.description).toBe(
    'A JSON API.\n\nDetails:\nPage by 50.\n\nHow to test it:\nCall it.\n\n' +
      'Subtasks:\n- [x] Read\n- [ ] Write\n  Details:\n  Check the input.\n- [ ] Test it',
  );
  expect(notes).toEqual([
    'Left out, as other tags: mobile',
    'Left out, as dependencies on unknown tasks: 4 on 99',
    "A subtask's dependency holds up its whole task: 2.3 on 5",
    'Completed, though subtasks are open: 1',
    'Pending here, though "in-progress" there: 2',
    'Left out, as cancelled: 3',
    'Deferred, and so made manual: 4',
  ]);
});

test('Task Master: tags are separate lists, and the current one is the default', async () => {
  const { root, load, tasks } = useLists();
  writeFileSync(join(root, '.taskmaster/state.json'), '{ "currentTag": "mobile" }');
  expect(await load(LISTS['task-master'])).toMatchObject({
    tag: 'mobile',
    tasks: [{ subject: 'Start the app' }],
  });
  await load(LISTS['task-master'], { tag: 'master' });
  expect(await tasks()).toHaveLength(5);
  await expect(load(LISTS['task-master'], { tag: 'web' })).rejects.toMatchObject({
    remedy: 'Choose one with --tag: master, mobile.',
  });
  expect(read('{"tasks": [{"id": 1, "title": "From before tags"}]}').tasks).toHaveLength(1);
});

test('beads: only work, with an epic’s edges on its children', async () => {
  const { load, outline, tasks } = useLists();
  const { notes } = await load(LISTS.beads);
  expect(await outline()).toEqual([
    '1 Choose a database ✓',
    '2 Build the index ← 1',
    '3 Rank the hits ← 1 2',
    '4 Add the search box ← 2 3',
    '5 Describe searching ← 2 3',
    '6 Fall back to a scan (manual)',
  ]);
  expect((await tasks())[1]!.description).toMatch(
    /One per language[^]*Finds plurals[^]*Search\n\nFind recipes by word/,
  );
  expect(notes.join('\n')).toMatch(
    /memory[^]*epics.*r-s\n[^]*merge-request\): r-mr[^]*r-old[^]*r-ui on external:shop:7/,
  );
});

test('Spec Kit: phases, [P] and named dependencies give the order', async () => {
  const { load, outline, tasks } = useLists();
  const { notes } = await load(LISTS['spec-kit']);
  expect(await outline()).toEqual([
    '1 Create the project ✓',
    '2 Add the linter ← 1',
    '3 Add the formatter ✓ ← 1',
    '4 Add the table ✓ ← 2 3',
    // The table was ticked out of turn, so these still wait for the linter.
    '5 Test the list ← 2 4',
    '6 Add the model ← 5',
    '7 Add the view in `list.ts` ← 5 6',
    '8 Add ratings, which do not depend on T007 ← 2 4',
    '9 Show ratings ← 8',
    '10 Write the guide ← 6 7 9',
  ]);
  expect((await tasks())[6]!.description).toMatch(
    /^\(depends on[^]*task T007 of the plan in specs\/001-recipes\/tasks.md[^]*specs\/001-recipes\/plan.md, specs\/001-recipes\/spec.md[^]*A cook sees all/,
  );
  expect(notes.slice(1)).toEqual([
    'Ids that several tasks have: T008',
    'Left out, as boxes without a task id: line 45 (Tell the team)',
  ]);
});

test.each([
  ['(depends on T1, T3)', ['T1', 'T3']],
  ['after T1 and T2; parallel with T3', ['T1', 'T2']],
  ['**Depends on**: `T1`-`T3`', ['T1', 'T2', 'T3']],
  ['requires T1 (the table), T2 (like T3)', ['T1', 'T2']],
  ['like T1, with no dependency on T2', []],
  ["doesn't depend on T1, but depends on T2", ['T2']],
])('Spec Kit: %s', (words, expected) => {
  const list = ['T1', 'T2', 'T3'].map((id) => `- [ ] ${id} [P] Before\n`).join('');
  expect(edgesOf(`${list}- [ ] T4 [P] This ${words}`).T4).toEqual(expected);
});

test('Kiro: the leaves, in waves, and nothing waits for an optional one', async () => {
  const { load, outline, tasks } = useLists();
  await load(LISTS.kiro);
  expect(await outline()).toEqual([
    '1 Add the table ✓',
    '2 Add the index ← 1',
    '3 Property test (manual) ← 1',
    '4 Checkpoint ← 2',
    '5 List recipes ← 4',
    '6 Show a recipe ← 4',
    '7 Screenshot test (manual) ← 5 6',
  ]);
  expect((await tasks())[1]!.description).toMatch(
    /^- One per language\n- _Req[^]*recipes\/design.md, .*requirements.md[^]*1 Storage$/,
  );
  const withoutWaves = textOf(LISTS.kiro).replace(/## Task Dep[^]*/, '');
  expect(edgesOf(withoutWaves)).toMatchObject({ 2: ['1.2'], 3.2: ['3.1'], 3.3: ['3.2'] });
});

describe.each(Object.entries(LISTS))('%s', (format, path) => {
  test('a dry run writes nothing, and importing again changes nothing', async () => {
    const { store, load, text } = useLists();
    const preview = await load(path, { dryRun: true });
    expect([preview.format, existsSync(store.folder)]).toEqual([format, false]);
    expect(await load(path)).toEqual({ ...preview, dryRun: false });

    const files = () =>
      readdirSync(store.folder)
        .filter((name) => name.endsWith('.json'))
        .map(text);
    const before = files();
    expect(new Set((await load(path)).tasks.map(({ action }) => action))).toEqual(
      new Set(['keep']),
    );
    expect(files()).toEqual(before);
  });

  test('it reads the same as Windows saves it', async () => {
    const { load, edit } = useLists();
    await load(path);
    edit(path, (text) => `\uFEFF\n${text}\n\n`.replaceAll('\n', '\r\n'));
    expect((await load(path)).tasks.filter(({ action }) => action !== 'keep')).toEqual([]);
  });

  test('a damaged file is a list without a cycle, or a refusal', () => {
    const text = textOf(path);
    const damage = fc.tuple(
      fc.nat(text.length),
      fc.nat(40),
      fc.constantFrom('', '\n', '"', '1', '[', '- [ ] '),
    );
    const property = fc.property(damage, ([at, cut, added]) => {
      try {
        const { tasks } = read(text.slice(0, at) + added + text.slice(at + cut));
        const ids = tasks.map(({ id }) => id);
        expect(new Set(ids).size).toBe(ids.length);
        expect(ids).toEqual(
          expect.arrayContaining(tasks.flatMap(({ dependencies }) => dependencies)),
        );
      } catch (error) {
        expect(error).toBeInstanceOf(Problem);
      }
    });
    fc.assert(property, { seed: 16, numRuns: 300 });
  });
});

test('importing again follows a list that was renumbered and moved, and keeps what people did', async () => {
  const { root, store, load, edit, outline } = useLists();
  edit(
    LISTS.kiro,
    () => '- [ ] 1. First\n- [ ] 2. Second\n- [ ] 3. Third\n- [ ] 4. Fourth\n- [ ] 5. Fifth\n',
  );
  await load(LISTS.kiro);
  await store.complete(1);
  await store.claim({ id: 2, owner: 'someone' });
  await store.create({ subject: 'Mine', blocks: [4] });

  edit(
    LISTS.kiro,
    () => '- [ ] 1. New\n- [ ] 2. First\n- [x] 3. Second\n- [x] 4. Third\n- [ ] 6. Fourth\n',
  );
  renameSync(join(root, '.kiro/specs/recipes'), join(root, '.kiro/specs/cooking'));
  const { notes } = await load('.kiro/specs/cooking/tasks.md');

  expect(await outline()).toEqual([
    '1 First ✓ ← 7',
    '2 Second ← 1',
    '3 Third ✓ ← 2',
    '4 Fourth ← 1 3 6',
    '5 Fifth ← 4',
    '6 Mine',
    '7 New',
  ]);
  expect(notes.slice(1)).toEqual([
    'Still completed on the board, though open in the list: 2',
    'Left as they are, since they are in progress on the board: 3',
    'No longer work in the list, but still on the board, with these ids: 5',
  ]);
});

test('other work in the place of a completed task is not done, but a reworded task is', async () => {
  const { store, load, edit, outline } = useLists();
  edit(LISTS.kiro, () => '- [ ] 1. Add the table\n- [ ] 2. List recipes\n');
  await load(LISTS.kiro);
  for (const id of [1, 2]) await store.complete(id);
  edit(LISTS.kiro, () => '- [ ] 1. Limit the rate\n- [ ] 2. List all recipes\n');
  await load(LISTS.kiro);
  expect(await outline()).toEqual([
    '1 Add the table ✓',
    '2 List all recipes ✓ ← 3',
    '3 Limit the rate',
  ]);
});

test('Kiro: a parent with steps of its own and only optional children is work too', () => {
  const list =
    '- [ ] 1. Set up\n  - Add the server\n- [ ]* 1.1 Test it\n- [ ] 2. Pages\n  - In one style\n  - [✅] 2.1 Home\n';
  expect(read(list).tasks).toMatchObject([
    { id: '1', manual: false },
    { id: '1.1', manual: true, dependencies: ['1'] },
    {
      id: '2.1',
      completed: true,
      dependencies: ['1'],
      description: expect.stringContaining('In one style'),
    },
  ]);
});

test('Task Master: details may be a list, and acceptance criteria are kept', () => {
  const task = { id: 1, title: 'Check', details: ['One', 'Two'], acceptanceCriteria: 'It passes.' };
  expect(read(JSON.stringify({ tasks: [task] })).tasks[0]!.description).toBe(
    'Details:\n- One\n- Two\n\nAcceptance criteria:\nIt passes.',
  );
});

test('two specs with the same tasks stay apart', async () => {
  const { root, load, tasks } = useLists();
  cpSync(join(root, 'specs/001-recipes'), join(root, 'specs/002-menus'), { recursive: true });
  await load(LISTS['spec-kit']);
  await load('specs/002-menus/tasks.md');
  expect(await tasks()).toHaveLength(20);
});

const task = (id: number, more = '') => `{"id": ${id}, "title": "A task"${more}}`;
test.each(
  [
    ['', 'is empty'],
    ['# Notes\n\n- [ ] Buy milk', 'no tasks in a form'],
    ['{"name": "a package"}', 'no tasks in a form'],
    [`{"tasks": [${task(1)},]}`, 'not valid JSON'],
    [`{"tasks": [${task(1)}, {"id": 2}]}`, 'tasks[1].title must be text'],
    [`{"tasks": [${task(1)}, ${task(1)}]}`, 'have the id 1'],
    [
      `{"tasks": [${task(1, ', "dependencies": [2]')}, ${task(2, ', "dependencies": [1]')}]}`,
      '1 → 2 → 1',
    ],
    [`${task(1)}\n${task(2)}\n{"id": 3, "ti`, 'Line 3 of'],
    ['<<<<<<< ours\n- [ ] T001 One\n=======\n- [x] T001 One\n>>>>>>> theirs\n', 'conflict markers'],
    ['- [ ] 1. One\n\n```json\n{"waves": [\n```', 'block of waves at line 3'],
    [Buffer.from('- [ ] T001 One', 'utf16le').fill(0xff, 0, 1), 'not UTF-8'],
    [`${task(1, ', "description": "' + 'x'.repeat(2 ** 20) + '"')}\n${task(2)}`, 'at most 1 MiB'],
    ['- [ ] T1 Again\n'.repeat(10_001), 'too large'],
  ].map(([content, cause]) => ({ content, cause })),
)('a bad file changes nothing: $cause', async ({ content, cause }) => {
  const { root, load, tasks } = useLists();
  writeFileSync(join(root, 'list'), content!);
  await expect(load('list')).rejects.toMatchObject({
    kind: 'invalid',
    message: expect.stringContaining(String(cause)),
  });
  expect(await tasks()).toEqual([]);
});
