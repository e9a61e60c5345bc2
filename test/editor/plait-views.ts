import type { Locator } from 'playwright-core';
import type { Workbench } from '../support/workbench';

/** Plait's own parts of the window, as a person finds them. Each gesture is made once. */
export function plaitViews({ page }: Workbench) {
  const header = (title: string) =>
    page.locator('.pane-header', { has: page.locator('.title', { hasText: title }) });
  const pane = (title: string) => page.locator('.sidebar .pane', { has: header(title) });
  const rowsOf = (title: string) => (label: string, description?: string | RegExp) =>
    pane(title)
      .getByRole('treeitem')
      .filter({ has: page.locator('.label-name').getByText(label, { exact: true }) })
      .filter({ hasText: description });
  const menuItems = page.locator('.monaco-menu').getByRole('menuitem');

  /** Clicks one of the buttons that a row or a header shows under the pointer. */
  async function press(row: Locator, name: string) {
    await row.hover();
    await row.getByRole('button', { name }).click();
  }

  async function pointAt(row: Locator, name: string) {
    await row.click({ button: 'right' });
    await menuItems.filter({ hasText: name }).first().hover();
  }

  return {
    async open() {
      const icon = page.locator('.activitybar .action-item', {
        has: page.locator('[aria-label^="Plait"]'),
      });
      if ((await icon.getAttribute('aria-selected')) !== 'true') await icon.click();
    },
    header,
    row: rowsOf('Workflows'),
    boardRow: rowsOf('Board'),
    waitingRow: rowsOf('Waiting for You'),
    /** A waiting task's row, by what it asks. */
    request: (text: string) =>
      pane('Waiting for You').getByRole('treeitem').filter({ hasText: text }),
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
    press,
    async menuOf(row: Locator) {
      await row.click({ button: 'right' });
      await menuItems.first().waitFor();
      const labels = await menuItems.locator('.action-label').allTextContents();
      await page.keyboard.press('Escape');
      return labels;
    },
    pointAt,
    async choose(row: Locator, name: string) {
      await pointAt(row, name);
      // A menu ignores clicks in its first moments, but not keys.
      await page.keyboard.press('Enter');
    },
  };
}

/** The text of a file of the board. */
export const taskFile = (id: number, subject: string, blockedBy: number[] = []) =>
  JSON.stringify({ id, subject, status: 'pending', blockedBy });
