import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { initProject } from '../../../src/project/init';
import { loadWorkflow } from '../../../src/project/load';
import { findRepository } from '../../../src/git/repository';
import { findWorkflow, listWorkflows, newNameProblem } from '../../../src/project/workflow-files';
import { useGitRepository, type GitRepository } from '../../support/git-repository';
import { tasks } from '../workflow/parsing';

const FILE = '.plait/workflows/w.yaml';

async function load(repository: GitRepository, text: string | Buffer) {
  repository.write({ [FILE]: text });
  const loaded = await loadWorkflow(
    join(repository.path, FILE),
    await findRepository(repository.path),
  );
  return { ...loaded, problems: loaded.diagnostics.map(({ line, code }) => `${line} ${code}`) };
}

test('workflows go by their path in either folder, and other files by their stem', async () => {
  const repository = useGitRepository(null);
  const { path } = repository;
  const find = (name: string) => findWorkflow(path, name, path);
  await expect(find('a')).rejects.toMatchObject({
    remedy: expect.stringContaining('plait init') as string,
  });
  const { file } = await initProject(path, 'claude');
  expect((await loadWorkflow(file, null)).diagnostics).toEqual([]);

  repository.write({
    '.plait/workflows/team/search.yml': '',
    '.plait/workflows/board.yaml': '',
    '.plait/workflows/notes.md': '',
    '.codedag/dags/old.JSON': '',
    '.codedag/dags/example.json': '',
    'else/where.yaml': '',
  });
  const names = (await listWorkflows(path)).map(({ name }) => name);
  expect(names).toEqual(['board', 'example', 'example', 'old', 'team/search']);
  expect(await find('.plait/workflows/team/search.yml')).toEqual(await find('team/search'));
  expect((await find('else/where.yaml')).name).toBe('where');
  const existing = await listWorkflows(path);
  const free = ['搜索-2', 'Old', 'Board', '../x', 'a b', ''].filter(
    (name) => !newNameProblem(name, existing),
  );
  expect(free).toEqual(['搜索-2']);
  await expect(find('board')).rejects.toMatchObject({ code: 'reserved-name' });
  await expect(find('example')).rejects.toMatchObject({ code: 'ambiguous-workflow' });
  await expect(find('search')).rejects.toMatchObject({ remedy: 'Did you mean "team/search"?' });
});

test('a file that is not UTF-8, or too large, is refused by name', async () => {
  const repository = useGitRepository();
  const text = tasks('id: a, prompt: Café');
  for (const bytes of [Buffer.from(text, 'latin1'), Buffer.from(`\uFEFF${text}`, 'utf16le')]) {
    const { diagnostics } = await load(repository, bytes);
    expect(diagnostics).toMatchObject([
      { message: 'w.yaml is not UTF-8 text. Save it again as UTF-8.' },
    ]);
  }
  expect((await load(repository, Buffer.alloc(8 * 1024 * 1024 + 1, '#'))).problems).toEqual([
    '1 limit',
  ]);
});

test('a prompt file is read from beside the workflow, and never from outside the checkout', async () => {
  const repository = useGitRepository({
    '.plait/workflows/p.md': '\uFEFFOne\r\nTwo',
    'docs/p.md': 'Three',
  });
  const good = await load(
    repository,
    tasks('id: a, promptFile: p.md', 'id: b, promptFile: ../../docs/p.md'),
  );
  expect([...good.texts.values()]).toEqual(['One\nTwo', 'Three']);

  const outside = join(repository.root, 'outside.md');
  repository.write({
    '../outside.md': 'Not for the agent.',
    '.plait/workflows/empty.md': '\n',
    '.plait/workflows/latin.md': Buffer.from('Café', 'latin1'),
    '.plait/workflows/large.md': Buffer.alloc(1024 * 1024 + 1, 'a'),
  });
  symlinkSync(outside, join(repository.path, '.plait/workflows/link.md'));
  const codes = {
    '../../../outside.md': 'outside-path',
    [outside]: 'outside-path',
    'link.md': 'outside-path',
    '../../.git/config': 'outside-path',
    'missing.md': 'unreadable-file',
    '../../docs': 'unreadable-file',
    'empty.md': 'missing-prompt',
    'latin.md': 'not-utf8',
    'large.md': 'limit',
  };
  const bad = await load(
    repository,
    tasks(...Object.keys(codes).map((path, id) => `id: ${id}, promptFile: '${path}'`)),
  );
  expect(bad.problems).toEqual(Object.values(codes).map((code, index) => `${index + 2} ${code}`));
  expect(bad).toMatchObject({ workflow: null, texts: new Map() });
});

test('uncommitted-input is for content that a task would not see', async () => {
  const repository = useGitRepository({
    'same.md': '1',
    'docs/changed.md': '1',
    '.gitignore': '.env*',
  });
  repository.write({
    'docs/changed.md': '2',
    '仕様/新規.md': '1',
    'made.md': '1',
    '.env': '1',
    '.env.local': '1',
    '.plait/workflows/p.md': 'Read docs/changed.md and made.md',
  });
  const text = `workspace: { copy: [.env] }\n${tasks(
    'id: a, prompt: Read same.md and .env and write new.md, outputs: made.md',
    'id: b, prompt: Read made.md, needs: a',
    'id: c, prompt: Read docs/changed.md.',
    'id: d, prompt: まず仕様/新規.mdを読む',
    'id: e, prompt: Read .env.local',
    'id: f, promptFile: p.md',
  )}`;
  const { problems, workflow } = await load(repository, text);
  expect(workflow).not.toBeNull();
  expect(problems).toEqual([
    '5 uncommitted-input',
    '6 uncommitted-input',
    '7 uncommitted-input',
    '8 missing-dependency',
    '8 uncommitted-input',
    '8 uncommitted-input',
  ]);
  const shared = await load(repository, `executionMode: shared-workspace\n${text}`);
  expect(shared.problems).toEqual(['9 missing-dependency']);
});
