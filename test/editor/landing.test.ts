import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say } from '../../scripts/tools/replies';
import { forSh } from '../../src/common/shell-quoting';
import { useGitHub } from '../support/github';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const LOGO = String.raw`
mergeConflictAgent: false
finalCheck: test ! -f broken.txt
tasks:
  - id: red
    title: Make it red
    run: printf '\0red' > logo.bin
  - id: blue
    title: Make it blue
    run: printf '\0blue' > logo.bin
  - id: publish
    title: Publish it
    dependencies: [red, blue]
    run: mkdir lib; touch lib/util.js published.txt
    review: true
`;

const files = { 'logo.bin': '\0', '.gitignore': 'lib\n', '.plait/workflows/logo.yaml': LOGO };

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const dialog = (text: string) => workbench.page.getByRole('dialog').filter({ hasText: text });

async function land() {
  await plait.press(plait.row('logo', 'done'), 'Land');
  await workbench.pick('Merge');
}

/** Only gh gets the variables that lead it to the local server. */
async function localGitHub() {
  const env = { PATH: '/usr/bin:/bin' };
  const github = await useGitHub({ root: dirname(workbench.folder), env });
  const variables = Object.entries(env).map((entry) => forSh(entry.join('=')));
  const script = `#!/bin/sh\nexec env ${variables.join(' ')} gh "$@"\n`;
  await writeFile(join(workbench.bin, 'gh'), script, { mode: 0o755 });
  return github;
}

story(
  { files, script: () => say(''), settings: { 'plait.notifications': false } },
  async (opened) => {
    workbench = opened;
    plait = plaitViews(workbench);
    await plait.open();
  },
);

describe('what a person is asked and told before a run lands', () => {
  test('Finish asks which side of a binary file to take', async () => {
    await plait.press(plait.row('logo'), 'Run Workflow');
    await plait.press(plait.waitingRow('Publish it', 'conflict'), 'Finish');
    await workbench.page.getByText('logo.bin is binary').waitFor();
    await workbench.screenshot('choose-side');
    await workbench.pick('Make it red');

    await plait.waitingRow('Publish it', 'needs review').waitFor();
    expect(workbench.git('show', 'plait/logo/1/task/publish:logo.bin')).toBe('\0red');
  });

  test('the review shows what was left out and what was resolved, and Redo asks about that', async () => {
    await plait.row('Publish it', '1 warning').click();
    await plait.editor.locator('.view-line', { hasText: 'lib/util.js' }).first().waitFor();
    await plait.editor.locator('.view-line', { hasText: /conflict.in.logo/ }).waitFor();
    await workbench.screenshot('review-with-warnings');

    await plait.choose(plait.row('Publish it'), 'Redo');
    await dialog('a conflict in logo.bin').getByRole('button', { name: 'Resolve Again' }).waitFor();
    await workbench.screenshot('redo-with-resolution');
    await workbench.answer('Cancel');
    await plait.press(plait.waitingRow('Publish it'), 'Accept');
    await plait.row('logo', 'done').waitFor();
  });

  test('Land offers a sync onto a rewritten branch, checks a moved one, and can be undone', async () => {
    workbench.git('commit', '--amend', '--message=Start again');
    await land();
    await dialog('main lacks 1 commit').waitFor();
    await workbench.screenshot('land-needs-sync');
    await workbench.answer('Sync');
    await expect
      .poll(() => workbench.git('rev-parse', 'plait/logo/1/integration^'))
      .toBe(workbench.git('rev-parse', 'main'));
    workbench.plait('wait', 'logo');

    await workbench.write('broken.txt', '');
    workbench.git('add', 'broken.txt');
    workbench.git('commit', '--message=Break it');
    const head = workbench.git('rev-parse', 'main');
    await workbench.command('Plait: Land...');
    await workbench.pick('Merge');
    await dialog('The final check fails on the merge with main').waitFor();
    await workbench.screenshot('land-check-failed');
    await workbench.answer('Land Without the Check');

    const landed = plait.notification('Run 1 of "logo" has landed on main.');
    await landed.getByRole('button', { name: 'Undo' }).click();
    await workbench.answer('Undo Landing');
    await expect.poll(() => workbench.git('rev-parse', 'main')).toBe(head);
    await plait.row('logo', 'done').waitFor();
  });
});

test('Publish opens a pull request for the whole run, and adds to it after a sync', async () => {
  const { pullRequests } = await localGitHub();
  workbench.git('clone', '--bare', '--single-branch', '.', '../remote.git');
  workbench.git('remote', 'add', 'origin', '../remote.git');
  await plait.choose(plait.row('logo', 'done'), 'Publish...');
  await workbench.page.getByText('Create a Local Branch').waitFor();
  await workbench.screenshot('publish-run');
  await workbench.pick('Push and Open a Pull Request');
  const opened = plait.notification('A pull request was opened.');
  await opened.getByRole('button', { name: 'Show Pull Request' }).waitFor();
  await workbench.screenshot('pull-request-opened');
  expect(pullRequests).toMatchObject([{ headRefName: 'logo-1', baseRefName: 'main' }]);

  workbench.git('revert', '--no-edit', 'HEAD');
  await workbench.command('Plait: Sync with Base Branch');
  await plait.row('logo', /done.*out of date/).waitFor();
  expect(await plait.row('logo').getAttribute('aria-label')).toContain('Published on logo-1');
  await plait.choose(plait.row('logo'), 'Publish...');
  await workbench.pick('Push and Update the Pull Request');
  await plait.notification(/pushed to origin\.(?! A pull)/).waitFor();
  await plait.row('logo', 'out of date').waitFor({ state: 'hidden' });
  await workbench.screenshot('pull-request-updated');
  expect(workbench.git('ls-remote', 'origin')).toContain(workbench.git('rev-parse', 'logo-1'));
  expect(pullRequests).toHaveLength(1);
});
