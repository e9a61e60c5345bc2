import { chmodSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { note, taskIn, useProject, waitFor, type Project } from '../../support/project';

const HOOKS = '"$(git rev-parse --git-path hooks)"';

/** As `pre-commit install` does it: the earlier hook is moved aside, and the new one names a tool. */
const INSTALL = `h=${HOOKS}; grep -q generated "$h/pre-commit" || mv "$h/pre-commit" "$h/pre-commit.legacy"
printf '#!/bin/sh\\n# generated\\nexec %s/tool\\n' "$PWD" > "$h/pre-commit"; chmod +x "$h/pre-commit"`;

function installHook(project: Project, name: string, folder = '.git/hooks') {
  project.write({ [`${folder}/${name}`]: `#!/bin/sh\necho ${name} >> "$NOTES/hooks"\n` });
  chmodSync(join(project.path, folder, name), 0o755);
}

function settingsOf(project: Project, folder = '.git/hooks') {
  const hooks = readdirSync(join(project.path, folder))
    .filter((name) => !name.endsWith('.sample'))
    .map((name) => join(folder, name))
    .map((path) => [path, lstatSync(join(project.path, path)).mode, project.read(path)]);
  return { hooks, config: project.read('.git/config') };
}

function toldOf(status: RunStatus, id: string) {
  const { warnings } = taskIn(status, id);
  expect(warnings.filter(({ code }) => code !== 'git-settings-changed')).toEqual([]);
  return warnings.map(({ message }) => message).join('\n');
}

test('what parallel setups install is reported and taken back, and tasks keep their config', async () => {
  const ids = ['x', 'y', 'z'];
  const configure =
    'until git config core.hooksPath .husky && git config user.email "$PLAIT_TASK@example.com"; do :; done';
  const turn = (gate: string) =>
    `${note(`${gate} $PLAIT_TASK`)}; ${waitFor(`${gate}-$PLAIT_TASK`)}`;
  const project = useProject({
    workspace: { setup: `${turn('hook')}; ${INSTALL}; ${turn('config')}; ${configure}` },
    tasks: ids.map((id) => ({ id, run: `git config user.email > ${id}; ${turn('end')}` })),
  });
  installHook(project, 'pre-commit');
  const before = settingsOf(project);
  await project.run(0, '--detach');
  for (const id of ids) {
    project.open(`hook-${id}`);
    await project.noted(`config ${id}`);
  }
  for (const id of ids) project.open(`config-${id}`);
  for (const id of ids) await project.noted(`end ${id}`);

  project.git('commit', '--allow-empty', '-m', 'During the run');
  expect(project.git('log', '-1', '--format=%ae')).toBe('test@example.com');
  expect(project.at(project.notesFolder).read('hooks')).toBe('pre-commit\n');
  for (const id of ids) project.open(`end-${id}`);
  const status = await project.json(0, 'wait', 'flow');
  await project.plait('clean');

  expect(settingsOf(project)).toEqual(before);
  for (const id of ids) {
    expect(project.integrated(status)[id]).toBe(`${id}@example.com\n`);
    expect(toldOf(status, id)).toContain('core.hookspath, user.email');
  }
  expect(toldOf(status, 'z')).toContain('hooks/pre-commit');
  const copies = readdirSync(join(project.path, '.git/plait/saved-hooks'));
  const texts = copies.map((name) => project.read(`.git/plait/saved-hooks/${name}`));
  expect(texts.join()).toContain('# generated');
});

test('every kind of change is named and taken back, and routine ones make no noise', async () => {
  const changes: Record<string, [run: string, told: string]> = {
    deletes: [`rm ${HOOKS}/pre-commit`, 'hooks/pre-commit'],
    disables: [`chmod -x ${HOOKS}/pre-commit`, 'hooks/pre-commit'],
    adds: [`echo 'exit 1' > ${HOOKS}/commit-msg`, 'hooks/commit-msg'],
    links: ['ln -sf "$PWD/README.md" "$PLAIT_REPO/.git/hooks/pre-commit"', 'hooks/pre-commit'],
    folder: [`h=${HOOKS}; rm -r "$h"; ln -s "$PWD" "$h"`, '.git/hooks'],
    signs: ['git config --bool commit.gpgSign yes', 'commit.gpgsign'],
    driver: ['git config --local merge.Mine.driver "$PWD/merge %A"', 'merge.Mine.driver'],
    unsets: ['git config --unset-all my.list', 'my.list'],
    appends: ['git config --add my.list three', 'my.list'],
    remote: ['git remote set-url origin ../elsewhere', 'remote.origin.url'],
    bare: ['git config core.bare true', 'core.bare'],
  };
  const other = 'git init -q "$NOTES/other"; git -C "$NOTES/other" config user.name Other';
  const project = useProject({
    maxConcurrency: 1,
    tasks: [
      ...Object.entries(changes).map(([id, [run]]) => ({ id, run })),
      { id: 'quiet', run: `${other}; git config user.name; git config my.same value` },
    ],
  });
  installHook(project, 'pre-commit');
  project.git('remote', 'add', 'origin', '../origin');
  project.git('config', 'my.same', 'value');
  for (const value of ['one', 'two']) project.git('config', '--add', 'my.list', value);
  const { hooks } = settingsOf(project);
  const config = () => project.git('config', '--local', '--list').split('\n').sort();
  const before = config();

  const status = await project.run();

  expect(settingsOf(project).hooks).toEqual(hooks);
  expect(config()).toEqual(before);
  for (const [id, [, told]] of Object.entries(changes)) {
    expect(toldOf(status, id), id).toContain(told);
    expect(toldOf(status, id), id).toContain('puts back');
  }
  expect(toldOf(status, 'quiet')).toBe('');
});

test('a hooks folder elsewhere is kept too, and a filter from setup applies to the result', async () => {
  const project = useProject(
    {
      workspace: { setup: `${INSTALL}; git config filter.loud.clean 'tr a-z A-Z'` },
      tasks: [
        {
          id: 't',
          run: `echo text > t.loud; echo junk >> "$(git rev-parse --git-path info/exclude)"; git status`,
        },
      ],
    },
    { '.gitattributes': '*.loud filter=loud\n' },
  );
  installHook(project, 'pre-commit', '../hooks');
  project.git('config', 'core.hooksPath', join(project.root, 'hooks'));
  const before = settingsOf(project, '../hooks');

  const status = await project.run();

  expect(settingsOf(project, '../hooks')).toEqual(before);
  expect(project.integrated(status)['t.loud']).toBe('TEXT\n');
  expect(toldOf(status, 't')).toMatch(/pre-commit\.legacy.*filter\.loud\.clean.*info\/exclude/s);
});

test('what the user changes while a task runs stays, as does what git and LFS keep up', async () => {
  const routine = 'git lfs install --local; git config branch.main.description x';
  const project = useProject({
    tasks: [
      {
        id: 't',
        run: `git config pull.ff only; ${note()}; ${waitFor('go')}; git config user.name Task`,
      },
      { id: 'routine', dependencies: ['t'], run: routine },
    ],
  });
  await project.run(0, '--detach');
  await project.noted('t');
  installHook(project, 'commit-msg');
  project.git('config', 'user.name', 'Mine');
  project.git('config', 'pull.ff', 'false');
  project.git('config', 'commit.verbose', 'true');
  await expect.poll(() => project.read('.git/plait/git-settings.json')).toContain('commit.verbose');
  project.open('go');

  const status = await project.json(0, 'wait', 'flow');

  const keys = ['user.name', 'pull.ff', 'commit.verbose', 'branch.main.description'];
  expect(keys.map((key) => project.git('config', key))).toEqual(['Mine', 'false', 'true', 'x']);
  expect(project.read('.git/hooks/commit-msg')).toContain('commit-msg');
  expect(project.read('.git/hooks/pre-push')).toContain('git lfs');
  expect(toldOf(status, 't')).toMatch(/commit-msg\. Plait has left them/);
  expect(toldOf(status, 't')).not.toContain('commit.verbose');
  expect(toldOf(status, 'routine')).toBe('');
});
