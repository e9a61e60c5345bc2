import { writeFile as writeText } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say, shellNeedingApproval, writeFile } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { HELD_CHECK, type Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const MENU = `
mergeConflictAgent: false
finalCheck: ${HELD_CHECK}
tasks:
  - id: soup
    title: Add the soup
    agent: codex
    mode: sandbox=workspace-write,ask-for-approval=on-request
    prompt: Put a soup on the menu.
    check: echo the menu is edible
    review: true
  - id: salad
    title: Add the salad
    run: echo salad > menu.txt
  - id: print
    title: Print the menu
    dependencies: [soup, salad]
    run: cp menu.txt printed.txt
`;

const files = { 'menu.txt': 'bread\n', '.plait/workflows/menu.yaml': MENU };

const script: Script = ({ latest, turn }) => {
  if (latest.includes('Name the soup')) return writeFile('menu.txt', 'leek soup');
  if (turn === 0) return shellNeedingApproval('echo soup > menu.txt');
  return say(turn === 1 ? 'There is a soup on the menu.' : 'It is a leek soup.');
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const status = () => workbench.status('menu');

story({ files, script, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
});

describe('one run, from an approval to landing', () => {
  test('a Codex command is approved in its terminal, which can be closed meanwhile', async () => {
    await plait.press(plait.row('menu'), 'Run Workflow');
    await plait.waitingRow('Add the soup', 'needs approval').click();
    await expect.poll(() => workbench.terminalText()).toContain('echo soup > menu.txt');
    await workbench.command('Terminal: Kill the Active Terminal Instance');
    await expect.poll(() => workbench.terminalText()).not.toContain('echo soup');

    await plait.statusItem.click();
    await expect.poll(() => workbench.terminalText()).toMatch(/echo soup > menu.txt[^]*Yes/);
    await expect.poll(plait.terminalHasFocus).toBe(true);
    await workbench.screenshot('codex-approval');
    await workbench.page.keyboard.press('Enter');

    await plait.waitingRow('Add the soup', 'needs review').waitFor();
    await plait.request('There is a soup on the menu.').waitFor();
    await expect.poll(() => workbench.terminalText()).toContain('This terminal has ended');
    expect(await plait.notification('Add the soup').count()).toBe(0);
    await plait.row('menu', 'waiting for you').waitFor();
    expect(await plait.menuOf(plait.row('Add the soup', 'needs review'))).toEqual(
      expect.arrayContaining(['Accept', 'Revise...', 'Redo', 'Skip', 'Open Worktree']),
    );
    expect(await plait.menuOf(plait.row('Print the menu'))).toEqual(['Run Task', 'Skip']);
  });

  test('a comment on a line of the diff survives a reload and reaches the same session', async () => {
    const { page } = workbench;
    await workbench.command('View: Toggle Panel Visibility');
    await plait.waitingRow('Add the soup').click();
    await plait.editor.getByText('There is a soup on the menu.').waitFor();
    await plait.editor.getByText('the menu is edible').last().waitFor();
    const diff = plait.editor.locator('.multiDiffEntry', { hasText: 'menu.txt' });
    await diff.locator('.modified .comment-range-glyph').first().click();
    await page.locator('.review-widget .monaco-editor.focused').waitFor();
    await page.keyboard.type('Name the soup.');
    await page.getByRole('button', { name: 'Add Review Comment' }).click();
    await page.locator('.review-comment', { hasText: 'Name the soup.' }).waitFor();
    await workbench.screenshot('review');

    await workbench.reload();
    await page.locator('.review-comment', { hasText: 'Name the soup.' }).waitFor();
    await plait.titleButton('Revise').click();
    await page.locator('.quick-input-widget').getByText('Your 1 comment').waitFor();
    await page.keyboard.press('Enter');

    await plait.request('It is a leek soup').click();
    const revision = workbench.modelRequests.find(({ latest }) => latest.includes('Name the soup'));
    expect(revision?.latest).toContain('menu.txt:1\n> soup\nName the soup.');
    expect(revision?.sessionId).toBe(workbench.modelRequests[0]?.sessionId);
    await plait.editor.locator('.modified .view-line', { hasText: /^leek.soup$/ }).waitFor();
    await plait.titleButton('Accept').click();
    await plait.row('Add the soup', 'accepted').waitFor();
  });

  test('a conflict is resolved in the merge editor, and Finish asks while it is not', async () => {
    const conflict = plait.waitingRow('Print the menu', 'conflict');
    await plait.press(conflict, 'Finish');
    await plait.notification('The conflict is not resolved').waitFor();
    await workbench.command('Notifications: Clear All Notifications');
    await writeText(join((await status()).tasks[2]!.worktree!, 'menu.txt'), 'bread\n');
    await plait.press(conflict, 'Finish');
    await workbench.page
      .getByRole('dialog')
      .getByText("Neither side's change is in menu.txt")
      .waitFor();
    await workbench.answer('Cancel');

    await plait.request('menu.txt').click();
    const result = plait.editor.locator('.merge-editor .code-view.result');
    await result.waitFor();
    await plait.editor.locator('.merge-editor').getByText('Add the salad').waitFor();
    await workbench.screenshot('conflict');
    await plait.press(conflict, 'Finish');
    await workbench.page.getByRole('dialog').getByText('unhandled conflicts').waitFor();
    await workbench.answer('Cancel');
    expect((await status()).tasks[2]!.reason).toBe('conflict');

    await plait.editor.getByText('Accept Incoming').first().click();
    await result.locator('.view-line', { hasText: /soup|salad/ }).waitFor();
    await plait.editor
      .getByText(/(Accept|Append) Current/)
      .first()
      .click();
    await expect
      .poll(() => result.locator('.view-line', { hasText: /soup|salad/ }).count())
      .toBe(2);
    await plait.titleButton('Finish').click();

    await plait.row('menu', 'done').waitFor();
    const printed = workbench.git('show', 'plait/menu/1/integration:printed.txt');
    expect(printed.split('\n').sort()).toEqual(['leek soup', 'salad']);
  });

  test('Run saves the file, and says what it would discard before it does', async () => {
    const { page } = workbench;
    await workbench.write('notes.txt', 'later\n');
    workbench.git('add', 'notes.txt');
    workbench.git('commit', '--message=Move on');
    await plait.choose(plait.row('menu'), 'Open as Text');
    await plait.editor.locator('.view-line', { hasText: /Put.a.soup/ }).click();
    await page.keyboard.press('End');
    await page.keyboard.insertText(' Hot.');
    await plait.titleButton('Run Workflow').click();

    const dialog = page.getByRole('dialog').filter({ hasText: 'may replace the accepted work' });
    expect(await dialog.innerText()).toMatch(
      /main has 1 commit[^]*soup runs: its prompt changed[^]*print may run/,
    );
    await dialog.getByRole('button', { name: 'Start a Fresh Run' }).waitFor();
    expect(await workbench.read('.plait/workflows/menu.yaml')).toContain('menu. Hot.');
    await workbench.screenshot('run-again');
    await workbench.answer('Cancel');
    workbench.git('restore', '.plait');
    expect((await status()).state).toBe('done');
  });

  test('the finished run shows its timeline and whole diff, syncs and lands', async () => {
    await plait.choose(plait.row('menu'), 'Show Timeline');
    const lanes = workbench.webview().locator('tbody tr');
    await lanes.filter({ hasText: 'Add the soup' }).locator('rect.person').first().waitFor();
    expect(await lanes.locator('th', { hasText: '◆' }).allTextContents()).toEqual([
      '◆Add the soup',
      '◆Print the menu',
      '◆Integration',
    ]);
    await workbench.screenshot('timeline');

    await plait.press(plait.row('menu'), 'Show Changes');
    await plait.editor.getByText('printed.txt').first().waitFor();
    await plait.editor.getByText('Resolved conflict').first().waitFor();
    await workbench.screenshot('whole-diff');
    const before = (await status()).integration.commit;
    await workbench.holding(async () => {
      await plait.titleButton('Sync').click();
      await plait.row('menu', 'running').waitFor();
    });
    await plait.row('menu', 'done').waitFor();
    expect((await status()).integration.commit ?? before).not.toBe(before);
    expect(workbench.git('show', 'plait/menu/1/integration:notes.txt')).toBe('later');

    await plait.press(plait.row('menu', 'done'), 'Land');
    await workbench.pick('Merge');
    await plait.row('menu', 'landed').waitFor();
    expect(await workbench.read('printed.txt')).toContain('leek soup');
  });
});
