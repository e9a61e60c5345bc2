import type { Locator } from 'playwright-core';
import { vi } from 'vitest';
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
    notification: (text: string | RegExp) =>
      page.locator('.notifications-toasts .notification-list-item', { hasText: text }),
    editor: page.locator('.editor-group-container.active'),
    titleButton: (name: string) =>
      page.locator('.editor-group-container.active .editor-actions').getByRole('button', { name }),
    terminalHasFocus: () =>
      page.evaluate(() => document.querySelector('.terminal-wrapper:focus-within') !== null),
    /** Clicks one of the buttons that a row shows under the pointer. A redraw can hide them. */
    press: (row: Locator, name: string) =>
      vi.waitFor(
        async () => {
          await row.hover();
          await row.getByRole('button', { name }).click({ timeout: 3000 });
        },
        { timeout: 60_000 },
      ),
    async menuOf(row: Locator) {
      await row.click({ button: 'right' });
      await menuItems.first().waitFor();
      const labels = await menuItems.locator('.action-label').allTextContents();
      await page.keyboard.press('Escape');
      return labels;
    },
    /** Opens the row's menu again until it has the item, because an open menu is not updated. */
    choose: (row: Locator, name: string) =>
      vi.waitFor(
        async () => {
          if (await menuItems.first().isVisible()) await page.keyboard.press('Escape');
          await row.click({ button: 'right' });
          // A menu ignores clicks in its first moments, but not keys.
          await menuItems.filter({ hasText: name }).first().hover({ timeout: 3000 });
          await page.keyboard.press('Enter');
        },
        { timeout: 60_000 },
      ),
  };
}
