import { expect, test } from 'vitest';
import {
  changeText,
  fileList,
  hasNoLinesToCompare,
} from '../../../src/extension/review/file-notes';
import type { Changes } from '../../../src/protocol/replies';
import { note, taskIn, useProject, waitFor } from '../../support/project';

test('a diff records binary files, modes, links, submodules and renames', async () => {
  const run = String.raw`chmod +x s.sh; printf '\0\1\2' > logo.png; mv old.bin 'new
name.bin'; rm gone.bin link; ln -s s.sh link; echo two >> text; echo : > tool; chmod +x tool`;
  const project = useProject(
    { tasks: [{ id: 'a', run }] },
    {
      's.sh': 'true\n',
      'logo.png': '\0'.repeat(2048),
      'old.bin': '\0old',
      'gone.bin': '\0',
      link: 'a file\n',
      text: 'one\n',
    },
  );
  const { commit } = taskIn(await project.run(), 'a');
  const { files } = await project.json<Changes>(0, 'diff', 'flow', 'a');
  const object = project.git('rev-parse', 'HEAD:s.sh');
  expect(files).toContainEqual({
    status: 'modified',
    path: 's.sh',
    oldPath: null,
    binary: false,
    insertions: 0,
    deletions: 0,
    before: { mode: '100644', object, size: 5 },
    after: { mode: '100755', object, size: 5 },
  });
  expect(fileList(files).split('\n')).toEqual([
    '## 7 changed files',
    '- gone.bin: deleted · binary, 1 byte',
    '- link: modified · file → symbolic link',
    '- logo.png: modified · binary, 2.0 KiB → 3 bytes',
    String.raw`- "new\nname.bin": renamed from old.bin · binary, 4 bytes · same content`,
    '- s.sh: modified · now executable · same content',
    '- text: modified',
    '- tool: added · executable file',
  ]);
  const withLines = files.filter((file) => !hasNoLinesToCompare(file));
  expect(withLines.map(({ path }) => path)).toEqual(['link', 'text', 'tool']);

  const head = project.git('rev-parse', 'HEAD');
  const [from, to] = [head, commit!].map((pinned) => {
    project.git('update-index', '--add', '--cacheinfo', `160000,${pinned},lib`);
    return project.git('write-tree');
  });
  expect(
    (await project.request('compare', { from: from!, to: to! })).files.map(changeText),
  ).toEqual([`modified · submodule · ${head.slice(0, 7)} → ${commit!.slice(0, 7)}`]);
});

test('each snapshot tells why it was kept, when, and which files it changes', async () => {
  const write = `touch "$(cat "$NOTES/name")"`;
  const task = { id: 'a', run: write, review: true };
  const project = useProject({ tasks: [task] });
  const next = (name: string) => project.at(project.notesFolder).write({ name });
  const list = () => project.request('snapshots', { workflow: 'flow', task: 'a' });
  const started = new Date().toISOString();

  next('one');
  await project.run(3);
  next('two');
  await project.decide(3, 'redo', 'a');
  const [first] = await list();
  expect(first!.savedAt > started).toBe(true);
  await project.decide(3, 'restore', 'a');
  expect((await list()).find(({ ref }) => ref === first!.ref)).toEqual(first);

  next('three');
  project.workflow({ tasks: [{ ...task, run: `${write}; ${note()}; ${waitFor('never')}` }] });
  await project.json(0, 'run', 'flow', '--detach');
  await project.noted('a');
  await project.json(0, 'stop', 'flow');
  const summary = async () =>
    (await list()).map(({ reason, files }) => `${reason}: ${files.map(({ path }) => path).join()}`);
  expect(await summary()).toEqual(['interrupted: three', 'work-changed: one', 'restore: two']);

  project.git('update-ref', '-d', first!.ref);
  await project.json(0, 'skip', 'flow', 'a');
  await expect.poll(summary).toEqual(['skip: three', 'restore: two']);
});
