import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say, shellNeedingApproval, writeFile } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { statesOf } from '../support/project';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const files = { 'menu.txt': 'bread\n', '.plait/workflows/.keep': '' };

const script: Script = ({ latest, turn }) => {
  if (latest.includes('Add leek')) return writeFile('soup.txt', 'leek soup');
  if (latest.includes('Add salt')) return writeFile('soup.txt', 'salty leek soup');
  if (turn === 0) return shellNeedingApproval('echo soup > soup.txt');
  return say(`Turn ${turn} is over.`);
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const fileOf = (name: string) => `.plait/workflows/${name}.json`;
const states = async (name: string) => statesOf(await workbench.status(name));
const button = (notification: string, name: string) =>
  plait.notification(notification).getByRole('button', { name });

async function start(name: string, workflow: object) {
  await workbench.write(fileOf(name), JSON.stringify(workflow));
  workbench.plait('run', name, '--detach');
}

/** So that the next test has the view to itself. */
async function remove(name: string) {
  await rm(join(workbench.folder, fileOf(name)));
  await plait.press(plait.row(name, 'no file'), 'Remove from View');
  await workbench.answer('Remove');
  await plait.row(name).waitFor({ state: 'hidden' });
  await workbench.command('View: Close All Editors');
  await workbench.command('Notifications: Clear All Notifications');
}

story({ files, script }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
});

describe('Land', () => {
  const head = () => workbench.git('rev-parse', 'HEAD');

  test("refuses from an earlier run's notification", async () => {
    const before = head();
    await workbench.write(fileOf('tea'), '{"tasks":[{"id":"pour","run":"echo $$ > tea.txt"}]}');
    await plait.press(plait.row('tea', '1 task'), 'Run Workflow');
    await plait.notification('Run 1 of "tea" is done').waitFor();
    // Toasts go after a while. The notification centre keeps them.
    await workbench.command('Notifications: Show Notifications');
    workbench.plait('run', 'tea', '--fresh');
    const centre = workbench.page.locator('.notifications-center .notification-list-item');
    await centre.filter({ hasText: 'Run 2 of "tea" is done' }).waitFor();
    await centre.filter({ hasText: 'Run 1 of' }).getByRole('button', { name: 'Land' }).click();
    await centre.filter({ hasText: 'Run 1 of "tea" has been replaced by run 2' }).waitFor();
    await workbench.screenshot('stale-notification');
    await workbench.command('Notifications: Clear All Notifications');
    expect([head(), (await workbench.status('tea')).state]).toEqual([before, 'done']);
  });

  test('refuses another branch, result or run than its picker named', async () => {
    const before = head();
    const changes = [
      ['checkout has moved from main to other', () => workbench.git('switch', '--create=other')],
      [
        'has changed since it was shown',
        () => [workbench.plait('redo', 'tea', 'pour'), workbench.plait('wait', 'tea')],
      ],
      ['has been replaced by run 3', () => workbench.plait('run', 'tea', '--fresh')],
    ] as const;
    for (const [refusal, change] of changes) {
      await workbench.command('Plait: Refresh');
      await plait.press(plait.row('tea', 'done'), 'Land');
      await workbench.page.getByText('Land run 2 of "tea" on').waitFor();
      change();
      await workbench.pick('Merge into');
      await plait.notification(refusal).waitFor();
      expect(head()).toBe(before);
    }
  });

  test("takes a deleted workflow's row away, and Undo brings it back", async () => {
    await workbench.command('Notifications: Clear All Notifications');
    await rm(join(workbench.folder, fileOf('tea')));
    await plait.press(plait.row('tea', 'no file · done'), 'Land');
    await workbench.screenshot('land-picker');
    await workbench.pick('Squash into other');
    await plait.row('tea').waitFor({ state: 'hidden' });
    await button('Run 3 of "tea" has landed on other', 'Undo').click();
    await workbench.answer('Undo Landing');
    await plait.row('tea', 'no file · done').waitFor();
    await workbench.write(fileOf('tea'), '{"tasks":[{"id":"pour","run":"true"}]}');
    await plait.row('tea', 'no file').waitFor({ state: 'hidden' });
    await remove('tea');
    expect((await workbench.status('tea')).state).toBe('done');
  });
});

describe('an editor of one task', () => {
  test('has no Accept once its worktree has gone to another task', async () => {
    await start('pie', {
      tasks: [
        { id: 'crust', run: 'echo crust > pie.txt', review: true },
        { id: 'filling', needs: ['crust'], run: 'echo apple >> pie.txt', review: true },
        { id: 'top', needs: ['filling'], run: 'echo sugar >> pie.txt', review: true },
      ],
    });
    const edit = async (task: string, status: string) => {
      await plait.row(task, 'needs review').locator('.monaco-tl-twistie').click();
      await plait.press(plait.row('pie.txt', status), 'Edit in Worktree');
      await plait.titleButton('Accept').waitFor();
    };
    await edit('crust', 'added');
    const { worktree } = (await workbench.status('pie')).tasks[0]!;
    workbench.plait('accept', 'pie', 'crust');
    await plait.waitingRow('filling', 'needs review').waitFor();
    expect((await workbench.status('pie')).tasks[1]!.worktree).toBe(worktree);
    await plait.titleButton('Accept').waitFor({ state: 'hidden' });

    await workbench.reload();
    await plait.waitingRow('filling', 'needs review').waitFor();
    await plait.editor.locator('.view-line', { hasText: 'apple' }).waitFor();
    expect(await plait.titleButton('Accept').count()).toBe(0);

    await plait.editor.locator('.view-line', { hasText: 'crust' }).click();
    await workbench.page.keyboard.insertText(' meant for the crust');
    await plait.press(plait.waitingRow('filling'), 'Accept');
    await workbench.answer('Leave Them Out');
    await workbench.page.getByRole('dialog').getByText('Do you want to save').waitFor();
    await workbench.answer('Cancel');
    await plait.waitingRow('top', 'needs review').waitFor();
    expect(workbench.git('show', 'plait/pie/1/task/filling:pie.txt')).toBe('crust\napple');
    await workbench.command('File: Revert File');
    await edit('top', 'modified');
  });

  test("does not let the palette's Stop take the whole run unasked", async () => {
    await plait.row('crust', 'accepted').click();
    await plait.editor.getByText('Report.md').first().waitFor();
    await workbench.command('Plait: Stop');
    await workbench.page.locator('.quick-input-list').getByText('run 1, waiting for you').waitFor();
    await workbench.page.keyboard.press('Escape');
    expect((await workbench.status('pie')).hold).toBeUndefined();
    await remove('pie');
    expect(await plait.waitingRow('top').count()).toBe(0);
  });
});

describe('what is done outside the window', () => {
  test('withdraws the notification of an approval', async () => {
    const mode = 'sandbox=workspace-write,ask-for-approval=on-request';
    await start('soup', {
      tasks: [{ id: 'cook', agent: 'codex', mode, prompt: 'Cook.', review: true }],
    });
    await plait.notification('cook: needs approval').waitFor();
    await workbench.screenshot('approval-notification');
    await plait.waitingRow('cook', 'needs approval').click();
    await expect.poll(() => workbench.terminalText()).toMatch(/echo soup > soup.txt[^]*Yes/);
    await expect.poll(plait.terminalHasFocus).toBe(true);
    await workbench.page.keyboard.press('Enter');

    await plait.notification('cook: needs review').waitFor();
    await workbench.command('Notifications: Show Notifications');
    const centre = workbench.page.locator('.notifications-center .notification-list-item');
    await centre.filter({ hasText: 'cook: needs review' }).waitFor();
    expect(await centre.filter({ hasText: 'needs approval' }).count()).toBe(0);
    await centre.getByRole('button', { name: 'Go to Task' }).click();
    await workbench.command('View: Toggle Panel Visibility');
  });

  test('takes the comments on a result away with that result', async () => {
    const { page } = workbench;
    const diff = plait.editor.locator('.multiDiffEntry', { hasText: 'soup.txt' });
    await diff.locator('.modified .comment-range-glyph').first().click();
    await page.locator('.review-widget .monaco-editor.focused').waitFor();
    await page.keyboard.type('Which soup?');
    await page.getByRole('button', { name: 'Add Review Comment' }).click();
    await page.locator('.review-comment', { hasText: 'Which soup?' }).waitFor();

    workbench.plait('revise', 'soup', 'cook', '--message', 'Add leek.');
    await button('1 unsent comment', 'Show').click();
    await plait.editor.locator('.view-line', { hasText: /^Which.soup/ }).waitFor();
    await plait.press(plait.waitingRow('cook', /needs review.*Turn 3/), 'Revise');
    await page.getByText('Revise "cook" in run 1 of "soup"').waitFor();
    await page.keyboard.type('Add salt.\n');
    await plait.request('Turn 5').waitFor();
    expect(JSON.stringify(workbench.modelRequests)).not.toContain('Which soup?');
  });

  test('makes a menu that is still open refuse', async () => {
    await plait.pointAt(plait.row('cook', 'needs review'), 'Accept');
    workbench.plait('revise', 'soup', 'cook', '--message', 'Add leek.');
    await plait.request('Turn 7').waitFor();
    await plait.row('cook', 'needs review').waitFor();
    await workbench.page.keyboard.press('Enter');
    await plait.notification('The list had just changed').waitFor();
    expect(await states('soup')).toEqual({ cook: 'review/requested' });
  });

  test('makes a dialog that is still open refuse', async () => {
    await plait.choose(plait.waitingRow('cook'), 'Skip');
    await workbench.page.getByRole('dialog').getByText('Skip "cook" in run 1').waitFor();
    workbench.plait('revise', 'soup', 'cook', '--message', 'Add salt.');
    await plait.request('Turn 9').waitFor();
    await workbench.answer('Skip');
    await plait.notification('The result of "cook" has changed since it was shown').waitFor();
    expect(await states('soup')).toEqual({ cook: 'review/requested' });
    await remove('soup');
  });
});

test('a merge editor that is only opened and closed resolves nothing', async () => {
  await start('menu', {
    mergeConflictAgent: false,
    tasks: ['fish', 'meat'].map((id) => ({ id, run: `echo ${id} > menu.txt` })),
  });
  const conflict = plait.waitingRow('Integration', 'conflict · menu.txt');
  await conflict.click();
  await plait.editor.locator('.merge-editor .code-view.result .view-line').first().waitFor();
  await workbench.page.keyboard.press('ControlOrMeta+S');
  await plait.editor
    .locator('.tab.active')
    .getByRole('button', { name: /^Close/ })
    .click();
  await workbench.page
    .getByRole('dialog')
    .getByRole('button', { name: /Conflicts/ })
    .click();
  await plait.press(conflict, 'Finish');
  await workbench.page.getByRole('dialog').getByText("Neither side's change is in").waitFor();
  await workbench.answer('Cancel');
  const { integration } = await workbench.status('menu');
  expect([integration.reason, existsSync(integration.worktree!)]).toEqual(['conflict', true]);
});
