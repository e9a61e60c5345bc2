import { expect, test } from 'vitest';
import { stallingConnection } from '../support/stalling-connection';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const taskFile = (id: number, subject: string) =>
  JSON.stringify({ id, subject, status: 'pending' });

const files = { '.tasks/task_1.json': taskFile(1, 'Knead') };

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let connection: Awaited<ReturnType<typeof stallingConnection>>;

const header = (title: string) => plait.sidebar.locator('.pane-header', { hasText: title });

story({ files }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  connection = await stallingConnection(workbench.page);
  await plait.open();
  await plait.boardRow('Knead').waitFor();
  await header('Board').click();
  await workbench.reload();
});

test('a list shows a change that arrives together with its first rows', async () => {
  await header('Board').waitFor();
  await connection.stall();
  await header('Board').click();
  await expect.poll(connection.held).toContain('"Ready"');
  await workbench.write('.tasks/task_2.json', taskFile(2, 'Prove'));
  await expect.poll(connection.held).toMatch(/\$refresh[^]{0,9}"plait\.board"/);
  await connection.resume();
  await plait.boardRow('Prove').waitFor();
});
