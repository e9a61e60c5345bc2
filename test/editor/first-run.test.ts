import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sampleFiles, sampleReply } from '../../scripts/sample/sample';
import { openWorkbench } from '../support/workbench';
import { plaitViews } from './plait-views';

const INTEGRATION = 'plait/search/1/integration';

test('a newcomer runs the sample, approves after a reload, and finds the joined result', async () => {
  let releaseSibling!: () => void;
  const libraryWritten = new Promise<void>((resolve) => (releaseSibling = resolve));
  const workbench = await openWorkbench({
    files: sampleFiles(),
    folderName: 'recipes',
    allBuiltIns: true,
    // The command line's task looks around only once its sibling has written its files.
    script: async (request) => {
      if (request.prompt.includes('Implement the command line')) await libraryWritten;
      return sampleReply(request);
    },
  });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await workbench.screenshot('failed-first-run');
    await workbench.close();
  });
  const { page, git } = workbench;
  const plait = plaitViews(workbench);
  const seenBy = (words: string) =>
    workbench.modelRequests.find(({ prompt, turn }) => prompt.includes(words) && turn === 1)
      ?.latest;
  const start = git('rev-parse', 'HEAD');

  await plait.open();
  await plait.row('Write the guide').waitFor();
  await plait.row('search', '4 tasks').click();
  const graph = workbench.webview();
  const node = (title: string) => graph.locator('.react-flow__node', { hasText: title });
  await node('Write the guide').waitFor();
  expect(existsSync(join(workbench.folder, '.git', 'plait'))).toBe(false);

  await node('Design the search').getByRole('button', { name: /^Run/ }).click();
  await plait.row('search', 'partial').waitFor();
  expect(new Set(workbench.modelRequests.map(({ prompt }) => prompt)).size).toBe(1);

  await workbench.command('Plait: Run Workflow');
  await plait.waitingRow('Write the library', 'needs approval').waitFor();
  await plait.request('node --test').waitFor();
  await plait.row('Design the search', /accepted.*tokens/).waitFor();
  await plait.row('Write the command line', 'running').waitFor();
  await node('Write the library')
    .getByText(/approval/i)
    .first()
    .waitFor();
  await plait.notification('Write the library: needs approval').waitFor();
  await plait.statusItem.getByText('1 waiting, 1 running').waitFor();
  await expect.poll(() => plait.badge.textContent()).toBe('1');
  expect(await plait.terminalHasFocus()).toBe(false);

  await workbench.reload();
  await plait.waitingRow('Write the library', 'needs approval').waitFor();
  // The graph takes the focus when it is restored.
  await node('Write the guide').waitFor();
  await workbench.command('Plait: Go to Next Waiting Task');
  await expect
    .poll(() => workbench.terminalText())
    .toMatch(/node --test[^]*Do you want to proceed/);
  await page.locator('.tabs-list').getByText('Write the command line · running').waitFor();
  await workbench.screenshot('first-run-light');
  await workbench.setTheme('dark');
  await graph.locator('body.vscode-dark').waitFor();
  await workbench.screenshot('first-run-dark');

  // The key has to work from inside another agent's terminal, which takes most keys for itself.
  await plait.row('Write the command line').click();
  await expect.poll(() => workbench.terminalText()).not.toContain('Do you want to proceed');
  await expect.poll(plait.terminalHasFocus).toBe(true);
  await page.keyboard.press(process.platform === 'darwin' ? 'Meta+Alt+N' : 'Control+Alt+W');
  await expect.poll(() => workbench.terminalText()).toContain('Do you want to proceed');

  releaseSibling();
  await plait.row('Write the command line', 'accepted').waitFor();
  expect(seenBy('Implement the command line')).toContain('search.md');
  expect(seenBy('Implement the command line')).not.toContain('search.mjs');
  expect(await plait.terminalHasFocus()).toBe(true);

  await page.keyboard.press('Enter');

  await plait.row('search', 'done').waitFor();
  await plait.notification(`Its result is on ${INTEGRATION}`).waitFor();
  // cli.mjs imports search.mjs, so only a task that has both parents' work can print this.
  expect(seenBy('Explain to a cook')).toContain('Leek soup\nTortilla');
  expect(git('diff', '--name-only', 'main', INTEGRATION).split('\n')).toEqual([
    'cli.mjs',
    'docs/guide.md',
    'docs/search.md',
    'search.mjs',
    'search.test.mjs',
  ]);
  expect(git('status', '--porcelain', '--ignored', '--branch')).toBe('## main');
  expect(git('rev-parse', 'HEAD')).toBe(start);
  expect(new Set(workbench.modelRequests.map(({ sessionId }) => sessionId)).size).toBe(4);
  await workbench.screenshot('first-run-done');

  // A merge by hand counts as landing until it is undone. Being done again is not news.
  await workbench.command('Notifications: Clear All Notifications');
  await plait.notification('is done').waitFor({ state: 'hidden' });
  git('merge', '--ff-only', INTEGRATION);
  await plait.press(plait.header('Workflows'), 'Refresh');
  await plait.row('search', 'landed').waitFor();
  await workbench.whileAway(() => git('reset', '--hard', start));
  await plait.row('search', 'done').waitFor();
  expect(await plait.notification('is done').count()).toBe(0);
}, 600_000);
