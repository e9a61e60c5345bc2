import type { Locator } from 'playwright-core';
import { onTestFinished, vi } from 'vitest';
import type { Workbench } from '../support/workbench';

/** Plait's own parts of the window, as a person finds them. */
export function plaitViews({ page }: Workbench) {
  const pane = (title: string) =>
    page.locator('.sidebar .pane', { has: page.locator('.pane-header', { hasText: title }) });
  const rowsOf = (title: string) => (label: string, description?: string | RegExp) =>
    pane(title)
      .getByRole('treeitem')
      .filter({ has: page.locator('.label-name').getByText(label, { exact: true }) })
      .filter({ hasText: description });
  const menuItems = page.locator('.monaco-menu').getByRole('menuitem');
  const notification = (text: string | RegExp) =>
    page.locator('.notifications-toasts .notification-list-item', { hasText: text });
  const missedClick = notification('The list had just changed');

  let latestGesture: (() => Promise<void>) | undefined;
  /** Makes a gesture on a row, and again if Plait says that a redraw took the row away. */
  async function onRow(gesture: () => Promise<void>) {
    await gesture();
    latestGesture = gesture;
    onTestFinished(() => (latestGesture = undefined));
    const repeat = async () => {
      await missedClick.waitFor();
      if (latestGesture !== gesture) return;
      await missedClick.hover();
      await missedClick.getByRole('button', { name: 'Clear Notification' }).click();
      await missedClick.waitFor({ state: 'hidden' });
      await onRow(gesture);
    };
    // Mostly no message comes. If the repeat fails, so does the test's wait for its effect.
    repeat().catch(() => {});
  }

  /** Opens the row's menu again until it has the item, because an open menu is not updated. */
  function pointAt(row: Locator, name: string) {
    latestGesture = undefined;
    return vi.waitFor(async () => {
      if (await menuItems.first().isVisible()) await page.keyboard.press('Escape');
      await row.click({ button: 'right' });
      await menuItems.filter({ hasText: name }).first().hover({ timeout: 3000 });
    }, 60_000);
  }

  return {
    async open() {
      const icon = page.locator('.activitybar .action-item', {
        has: page.locator('[aria-label^="Plait"]'),
      });
      if ((await icon.getAttribute('aria-selected')) !== 'true') await icon.click();
    },
    row: rowsOf('Workflows'),
    boardRow: rowsOf('Board'),
    waitingRow: rowsOf('Waiting for You'),
    /** What a waiting task asks, in the row under it. */
    request: (text: string) =>
      pane('Waiting for You').getByRole('treeitem', { level: 2 }).filter({ hasText: text }),
    sidebar: page.locator('.part.sidebar'),
    badge: page.locator('.activitybar .badge[aria-label^="Plait"] .badge-content'),
    statusItem: page.locator('.statusbar-item', { hasText: 'Plait:' }),
    notification,
    missedClick,
    editor: page.locator('.editor-group-container.active'),
    titleButton: (name: string) =>
      page.locator('.editor-group-container.active .editor-actions').getByRole('button', { name }),
    terminalHasFocus: () =>
      page.evaluate(() => document.querySelector('.terminal-wrapper:focus-within') !== null),
    /** Clicks one of the buttons that a row shows under the pointer. A redraw can hide them. */
    press: (row: Locator, name: string) =>
      onRow(() =>
        vi.waitFor(async () => {
          await row.hover();
          await row.getByRole('button', { name }).click({ timeout: 3000 });
        }, 60_000),
      ),
    async menuOf(row: Locator) {
      await row.click({ button: 'right' });
      await menuItems.first().waitFor();
      const labels = await menuItems.locator('.action-label').allTextContents();
      await page.keyboard.press('Escape');
      return labels;
    },
    pointAt,
    choose: (row: Locator, name: string) =>
      onRow(async () => {
        await pointAt(row, name);
        // A menu ignores clicks in its first moments, but not keys.
        await page.keyboard.press('Enter');
      }),
  };
}
