// A task can take over its worker, so these play one that says what it likes.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { assert, expect, test } from 'vitest';
import { takeWork } from '../../../src/executor/remote/incoming';
import type { Worker } from '../../../src/executor/remote/worker';
import { readChunk } from '../../../src/executor/remote/worker/files';
import { WorktreeWorkspace } from '../../../src/executor/worktree/executor';
import { setUp, worktreeExecutor } from '../../support/executor-contract';

async function useWorker() {
  const { repo, open, request } = await setUp(worktreeExecutor);
  const workspace = await open();
  assert(workspace instanceof WorktreeWorkspace);
  const { worktree, path } = workspace;
  const there = repo.at(join(repo.root, 'there'));
  repo.git('clone', '--quiet', '.', there.path);
  const git = (args: string[], input: string | Buffer) =>
    execFileSync('git', args, {
      cwd: there.path,
      env: repo.env,
      input,
      stdio: 'pipe',
      encoding: 'utf8',
    }).trim();
  let since = request.start.tree;
  const send = async (entries: [string, string][], packed: string[]) => {
    git(
      ['update-index', '--index-info'],
      entries.map(([name, entry]) => `${entry}\t${name}\n`).join(''),
    );
    // Git leaves out a name that it does not allow, where a worker would not.
    const built = there.git('write-tree', '--missing-ok');
    const tree = built === since ? '1'.repeat(40) : built;
    const base = join(repo.root, 'work');
    const pack = `${base}-${git(['pack-objects', '-q', base], packed.map((id) => `${id}\n`).join(''))}.pack`;
    const reply = {
      work: { tree, entries },
      snapshots: [],
      aside: [],
      pack,
      messages: [],
      warnings: [],
    };
    const call = (method: string, params: never) => (method === 'read' ? readChunk(params) : reply);
    const options = { since, isLast: true, remotePath: '/there' };
    since = (await takeWork({ call } as unknown as Worker, worktree, options)).tree;
  };
  const blob = (content: string | Buffer) => git(['hash-object', '-w', '--stdin'], content);
  return { repo, there, path, send, blob };
}

test('a name that leads out of the worktree, or into a git directory, is refused', async () => {
  const { path, send, blob } = await useWorker();
  const id = blob('[core]\nfsmonitor = evil\n');

  for (const name of ['../outside', '.git/config', 'inner/.GIT/config']) {
    await expect(send([[name, `100644 ${id}`]], [id]), name).rejects.toThrow(/file name/);
  }

  expect(readdirSync(path).sort()).toEqual(['.git', '.gitignore', 'a.txt']);
  expect(readdirSync(join(path, '..'))).not.toContain('outside');
});

test('nothing is written through a link', async () => {
  const { repo, path, send, blob } = await useWorker();
  const outside = join(repo.root, 'outside');
  mkdirSync(outside);
  const [link, file] = [blob(outside), blob('mine\n')];
  await send([['link', `120000 ${link}`]], [link]);

  await send([['link/file', `100644 ${file}`]], [file]);

  expect(readdirSync(outside)).toEqual([]);
  expect(repo.at(path).read('link/file')).toBe('mine\n');
});

test('it cannot ask for a file of another branch, nor bring a commit', async () => {
  const { repo, there, send, blob } = await useWorker();
  const [own, commit] = [blob('own\n'), there.commit({ 'b.txt': 'b\n' })];
  const secret = repo.git('rev-parse', `${repo.commit({ 'secret.txt': 'secret\n' })}:secret.txt`);
  const refs = repo.git('for-each-ref');

  await expect(send([['x', `100644 ${secret}`]], [own])).rejects.toThrow(/lacks the content/);
  await expect(
    send(
      [['x', `100644 ${own}`]],
      [own, commit, there.git('rev-parse', 'HEAD^{tree}'), blob('b\n')],
    ),
  ).rejects.toThrow(/more than files/);

  expect(() => repo.git('cat-file', '-e', commit)).toThrow();
  expect(repo.git('for-each-ref')).toBe(refs);
});

test('a small pack that would fill the disk is refused', async () => {
  const { path, send, blob } = await useWorker();
  const id = blob(Buffer.alloc(8 * 2 ** 20));
  const entries = Array.from({ length: 300 }, (_, i): [string, string] => [`${i}`, `100644 ${id}`]);

  await expect(send(entries, [id])).rejects.toThrow(/more than 2 GiB/);

  expect(readdirSync(path)).toHaveLength(3);
});
