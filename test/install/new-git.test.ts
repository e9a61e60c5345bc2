// What Debian's git is too old for: hooks in git's config, and refs in the reftable format.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installGit, NEWEST_GIT } from '../../scripts/tools/new-git';
import { HOOK_EVENTS } from '../../src/git/no-hooks';
import type { Preview } from '../../src/protocol/replies';
import { note, taskIn, useProject, writer, type Project } from '../support/project';
import { addRemote, publish } from '../support/remote';

async function useGit(version: string, definition: object) {
  const folder = await installGit(version);
  const project = useProject(definition);
  project.env.PATH = [folder, project.env.PATH].join(delimiter);
  expect(project.git('version')).toBe(`git version ${version}`);
  return project;
}

function addHook(project: Project, scope: string, name: string, event: string, command: string) {
  // Git appends the hook's arguments.
  project.git('config', scope, `hook.${name}.command`, `${command} #`);
  project.git('config', scope, `hook.${name}.event`, event);
}

test('Plait knows every event that git has', async () => {
  const manual = join(await installGit(NEWEST_GIT), '../share/doc/git/githooks.adoc');
  const events = readFileSync(manual, 'utf8').match(/^[a-z\d-]+(?=\n~~~)/gm);
  expect(HOOK_EVENTS.toSorted()).toEqual(events!.toSorted());
});

// The first release with such hooks cannot turn them off by their event.
describe.each(['2.54.0', NEWEST_GIT])('hooks in the config of git %s', (version) => {
  test('a run meets none, not even in a submodule, and publish and land meet theirs', async () => {
    const tasks = [writer('a'), writer('b'), writer('c', ['a', 'b'], { check: 'test -f lib/x' })];
    const project = await useGit(version, { tasks });
    const library = project.at(join(project.root, 'library'));
    project.git('init', '--quiet', library.path);
    library.commit({ x: '' });
    project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.path, 'lib');
    project.commit();
    addRemote(project);
    for (const event of HOOK_EVENTS.filter((it) => !/receive|push-to|fsmonitor/.test(it))) {
      addHook(project, '--global', `my.${event}`, event, note(event));
      addHook(project, '--local', `a=b ${event}`, event, note(event));
    }

    await project.run();
    await project.json(0, 'clean');
    expect(project.newNotes()).toEqual(['a', 'b', 'c']);

    await publish(project, '--push');
    expect(project.newNotes()).toContain('pre-push');
    await project.json(0, 'land', 'flow');
    expect(project.newNotes()).toEqual(expect.arrayContaining(['pre-merge-commit', 'commit-msg']));
  });

  test('a pre-commit hook that a merge would skip is warned of', async () => {
    const project = await useGit(version, { tasks: [writer('a')] });
    const isWarned = async () => {
      const { warnings } = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
      return warnings.some(({ code }) => code === 'pre-commit-skipped');
    };
    expect(await isWarned()).toBe(false);
    addHook(project, '--local', 'scan', 'pre-commit', 'true');
    expect(await isWarned()).toBe(true);
    addHook(project, '--local', 'merges', 'pre-merge-commit', 'true');
    expect(await isWarned()).toBe(false);
    project.git('config', 'hook.merges.enabled', 'false');
    expect(await isWarned()).toBe(true);
  });

  test('one that a task adds is taken back, and one that it turns off runs again', async () => {
    const run = `git config set hook.Its.command '${note('its')} #'
      git config set --append hook.Its.event commit-msg
      git config set --append hook.Its.event reference-transaction
      git config set hook.mine.enabled false; echo a > a.txt`;
    const project = await useGit(version, { tasks: [{ id: 'a', run }] });
    addHook(project, '--local', 'mine', 'commit-msg', note('mine'));
    const config = project.git('config', 'list', '--local');

    expect(taskIn(await project.run(), 'a').warnings).toMatchObject([
      { code: 'git-settings-changed', message: expect.stringContaining('hook.Its.command') },
    ]);
    await project.json(0, 'land', 'flow');

    expect(project.git('config', 'list', '--local')).toBe(config);
    expect(project.notes()).toEqual(['mine']);
  });
});

describe('a reftable repository', () => {
  /** Its branch `other` has a commit by someone else that conflicts with `main`. */
  async function useReftable(definition: object) {
    const project = await useGit(NEWEST_GIT, definition);
    project.commit();
    project.git('switch', '--quiet', '--create', 'other');
    project.write({ 'README.md': 'Theirs.\n' });
    project.git('commit', '--all', '--message=Theirs', '--author=Other <other@example.com>');
    project.git('switch', '--quiet', 'main');
    project.commit({ 'README.md': 'Ours.\n' });
    project.git('refs', 'migrate', '--ref-format=reftable');
    return project;
  }

  test('nothing lands in the middle of a cherry-pick', async () => {
    const project = await useReftable({ tasks: [writer('a')] });
    await project.run();
    expect(() => project.git('cherry-pick', 'other')).toThrow('could not apply');
    project.git('checkout', 'HEAD', '--', 'README.md');

    expect(await project.refusal(1, 'land', 'flow')).toMatchObject({ code: 'checkout-busy' });
    project.git('cherry-pick', '--abort');
    expect((await project.json(0, 'land', 'flow')).state).toBe('landed');
  });

  test('a cherry-pick that a task leaves open does not reach the next task', async () => {
    const project = await useReftable({
      tasks: [
        { id: 'a', run: `${note('$PWD')}; git cherry-pick other; git checkout HEAD README.md` },
        {
          id: 'b',
          dependencies: ['a'],
          run: `${note('$PWD')}; ! git rev-parse --verify CHERRY_PICK_HEAD`,
        },
      ],
    });
    await project.run();
    expect(new Set(project.notes()).size).toBe(1);
  });

  test('commits that a task has amended and put on a branch of its own are its own', async () => {
    const run = `echo a > a.txt; git add .; git commit -qm First; git commit -q --amend -m Mine
      git branch keepsake`;
    const project = await useReftable({ tasks: [{ id: 'a', run }] });
    const { commit, warnings } = taskIn(await project.run(), 'a');
    expect(warnings).toEqual([]);
    expect(project.git('log', '-1', '--format=%b', commit!)).toContain('Mine');
  });

  test('changes that an open merge has put aside are saved', async () => {
    const run = `echo x > kept.txt; git add kept.txt; git commit -qm Add; echo precious > kept.txt
      git merge --autostash other`;
    const project = await useReftable({ tasks: [{ id: 'a', run }] });
    await project.run(1);
    await project.decide(0, 'skip', 'a');
    await project.json(0, 'clean');
    expect(project.git('log', '--glob=refs/plait/snapshots', '-m', '-p')).toContain('+precious');
  });
});
