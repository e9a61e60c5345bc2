import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const taskFile = (id: number, subject: string) =>
  JSON.stringify({ id, subject, status: 'pending' });

const files = { '.tasks/task_1.json': taskFile(1, 'Knead') };

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let connection: Awaited<ReturnType<typeof slowConnection>>;

/** A window that is busy, or far from its server, gets several messages in one piece. */
async function slowConnection(page: Page) {
  let backlogs: Map<(message: Buffer) => void, Buffer> | undefined;
  await page.routeWebSocket(/./, (window) => {
    const send = (message: Buffer) => window.send(message);
    window.connectToServer().onMessage((message) => {
      const earlier = backlogs?.get(send) ?? Buffer.of();
      if (backlogs) backlogs.set(send, Buffer.concat([earlier, Buffer.from(message)]));
      else window.send(message);
    });
  });
  return {
    stall: () => (backlogs = new Map()),
    held: () => [...(backlogs?.values() ?? [])].join(),
    resume() {
      for (const [send, backlog] of backlogs ?? []) send(backlog);
      backlogs = undefined;
    },
  };
}

const header = (title: string) => plait.sidebar.locator('.pane-header', { hasText: title });

story({ files }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  connection = await slowConnection(workbench.page);
  await plait.open();
  await plait.boardRow('Knead').waitFor();
  await header('Board').click();
  await workbench.reload();
});

test('a list shows a change that arrives together with its first rows', async () => {
  await header('Board').waitFor();
  connection.stall();
  await header('Board').click();
  await expect.poll(connection.held).toContain('"Ready"');
  await workbench.write('.tasks/task_2.json', taskFile(2, 'Prove'));
  await expect.poll(connection.held).toMatch(/\$refresh[^]{0,9}"plait\.board"/);
  connection.resume();
  await plait.boardRow('Prove').waitFor();
});
