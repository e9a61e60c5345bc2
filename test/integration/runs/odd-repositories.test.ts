import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installGitLfs } from '../../../scripts/tools/test-programs';
import type { GitFolder } from '../../support/git-repository';
import { note, taskIn, useProject } from '../../support/project';
import { DIAMOND, runUntouched, stateOfCheckout } from './untouched';

function script(folder: GitFolder, name: string, body: string) {
  folder.write({ [name]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder.path, name), 0o755);
  return join(folder.path, name);
}

describe('configuration', () => {
  test('a run meets no hook and no signer, and land meets both', async () => {
    const project = useProject(DIAMOND);
    const hooks = ['pre-commit', 'commit-msg', 'post-checkout', 'reference-transaction'];
    for (const hook of [...hooks, 'pre-merge-commit', 'post-index-change']) {
      script(project.at(project.root), `hooks/${hook}`, note(hook));
    }
    const signer = script(project.at(project.root), 'signer', `${note('signer')}; exit 1`);
    project.git('config', 'core.hooksPath', join(project.root, 'hooks'));
    project.git('config', 'commit.gpgSign', 'true');
    project.git('config', 'gpg.program', signer);
    project.newNotes();

    await project.run();
    expect(project.newNotes()).toEqual(['a', 'b']);

    const before = stateOfCheckout(project);
    expect((await project.refusal(1, 'land', 'flow')).message).toContain('sign');
    expect(project.newNotes()).toEqual(expect.arrayContaining(['pre-merge-commit', 'signer']));
    expect(stateOfCheckout(project)).toEqual(before);

    project.git('config', 'commit.gpgSign', 'false');
    script(project.at(project.root), 'hooks/commit-msg', 'echo Not on a Friday; exit 1');
    for (const flags of [[], ['--squash']]) {
      const { message } = await project.refusal(1, 'land', 'flow', ...flags);
      expect(message).toContain('Not on a Friday');
      expect(stateOfCheckout(project)).toEqual(before);
    }
    project.git('config', '--unset', 'core.hooksPath');
    expect((await project.json(0, 'land', 'flow')).state).toBe('landed');
  });

  test('unusual settings and no identity change nothing', async () => {
    const project = useProject(DIAMOND);
    project.at(project.home).write({ '.gitconfig': '' });
    const settings = {
      'status.showUntrackedFiles': 'no',
      'diff.noprefix': 'true',
      'diff.external': 'false',
      'diff.renames': 'copies',
      'color.ui': 'always',
      'core.quotePath': 'true',
      'core.abbrev': '4',
      'core.splitIndex': 'true',
      'core.untrackedCache': 'true',
      'feature.manyFiles': 'true',
      'merge.ff': 'only',
      'merge.conflictStyle': 'zdiff3',
      'log.showSignature': 'true',
      'clean.requireForce': 'true',
      'branch.autoSetupMerge': 'always',
      'i18n.logOutputEncoding': 'UTF-16',
      'safe.bareRepository': 'explicit',
      'alias.commit-tree': '!false',
    };
    for (const setting of Object.entries(settings)) project.git('config', '--global', ...setting);

    const { integration } = await project.run();
    expect(project.filesAt(integration.commit!)['c.txt']).toContain('a.txt\nb.txt\n');
    expect((await project.plait('diff', 'flow', 'a')).stdout).toContain('\n+++ b/a.txt\n');

    expect((await project.refusal(1, 'land', 'flow')).code).toBe('land-refused');
    project.git('config', 'user.name', 'Test');
    project.git('config', 'user.email', 'test@example.com');
    await project.json(0, 'land', 'flow');
    expect(project.read('a.txt')).toBe('a\n');
  });

  test('a repository with SHA-256 ids and a separate git directory', async () => {
    const project = useProject();
    const other = project.at(join(project.root, 'other'));
    const gitDir = `--separate-git-dir=${join(project.root, 'other.git')}`;
    project.git('init', '--quiet', '--object-format=sha256', gitDir, other.path);
    other.commit({ '.plait/workflows/flow.json': JSON.stringify(DIAMOND) });
    try {
      expect(await runUntouched(project, other)).toHaveProperty(['c.txt']);
    } finally {
      await project.start(['shutdown'], { cwd: other.path }).done;
    }
  });
});

describe('files', () => {
  test('filters, line endings and merge rules apply as in the checkout', async () => {
    const tasks = [
      { id: 'a', run: 'cp plain.secret seen.txt; echo more >> plain.secret; echo a >> log.md' },
      { id: 'b', run: String.raw`printf 'two\r\n' >> notes.bat; echo b >> log.md` },
    ];
    const project = useProject({ mergeConflictAgent: false, tasks });
    for (const way of ['clean', 'smudge']) {
      project.git('config', `filter.rot.${way}`, 'tr a-z n-za-m');
    }
    project.commit({
      '.gitattributes': '*.secret filter=rot\n*.bat text eol=crlf\nlog.md merge=union\n',
      'plain.secret': 'hello\n',
      'notes.bat': 'one\r\n',
      'log.md': 'start\n',
    });
    // An uncommitted rule of the user's is no rule of the run.
    project.write({ '.gitattributes': `${project.read('.gitattributes')}log.md merge=binary\n` });

    expect(await runUntouched(project)).toMatchObject({
      'seen.txt': 'hello\n',
      'plain.secret': 'uryyb\nzber\n',
      'notes.bat': 'one\ntwo\n',
      'log.md': 'start\na\nb\n',
    });
  });

  test('a filter that fails is named, and the work waits in its worktree', async () => {
    const project = useProject({ tasks: [{ id: 'a', run: `${note()}; echo x > x.secret` }] });
    project.commit({ '.gitattributes': '*.secret filter=vault\n' });
    project.git('config', 'filter.vault.required', 'true');
    project.git('config', 'filter.vault.clean', 'false');
    const failed = taskIn(await project.run(1), 'a');
    expect(failed).toMatchObject({
      reason: 'workspace',
      message: expect.stringContaining("filter 'vault' failed"),
    });

    project.git('config', 'filter.vault.clean', 'cat');
    expect(project.integrated(await project.run())).toHaveProperty(['x.secret'], 'x\n');
    expect(project.notes()).toEqual(['a']);
  });

  test('LFS files are whole in worktrees and pointers in results', async () => {
    const project = useProject({
      tasks: [
        { id: 'a', run: 'cat old.bin > seen.txt; echo new > new.bin' },
        { id: 'b', run: 'echo b > b.txt' },
        { id: 'c', dependencies: ['a', 'b'], run: 'cat new.bin >> seen.txt' },
      ],
    });
    project.env.PATH = `${installGitLfs()}:${project.env.PATH}`;
    project.git('lfs', 'install');
    project.git('lfs', 'track', '*.bin');
    project.commit({ 'old.bin': 'old\n' });

    const files = await runUntouched(project);
    expect(files['seen.txt']).toBe('old\nnew\n');
    expect(files['new.bin']).toMatch(/^oid sha256:/m);
    await project.json(0, 'land', 'flow');
    expect(project.read('new.bin')).toBe('new\n');
  });

  test('odd names, modes and links arrive, and a reused worktree holds none of them', async () => {
    const odd = String.raw`echo 1 > ':(glob)*'; echo 2 > "$(printf 'line\nbreak')"; echo 3 > ./-rf
      echo 4 > '日本語 ä.txt'; echo 5 > "$(printf 'latin\351')"; chmod +x tool; ln -s "$NOTES" link
      rm -r folder; echo 6 > folder; mkdir -p locked/deep; echo 7 > locked/deep/x.log`;
    const project = useProject(
      {
        maxConcurrency: 1,
        tasks: [
          { id: 'a', run: odd },
          { id: 'b', run: 'find . -path ./.git -prune -o -print | sort > "$NOTES/found"' },
        ],
      },
      { tool: '#!/bin/sh\n', 'folder/file': 'x', '.gitignore': '*.log\n' },
    );
    project.open('precious');
    const { integration } = await project.run();

    const listing = project.git(
      'ls-tree',
      '-r',
      '--format=%(objectmode) %(path)',
      integration.commit!,
    );
    expect(listing.split('\n')).toEqual([
      '100644 -rf',
      '100644 .gitignore',
      '100644 :(glob)*',
      '100644 folder',
      String.raw`100644 "latin\351"`,
      String.raw`100644 "line\nbreak"`,
      '120000 link',
      '100755 tool',
      String.raw`100644 "\346\227\245\346\234\254\350\252\236 \303\244.txt"`,
    ]);
    expect(readFileSync(join(project.notesFolder, 'found'), 'utf8')).toBe(
      '.\n./.gitignore\n./folder\n./folder/file\n./tool\n',
    );
    await project.json(0, 'clean');
    expect(existsSync(join(project.notesFolder, 'precious'))).toBe(true);
  });
});
