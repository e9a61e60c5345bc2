import { basename } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { openWorkbench, type Workbench, type WorkbenchOptions } from '../support/workbench';

/**
 * One window for all the tests of a file, each of which goes on from the one before.
 * After a failure the rest fail at once, rather than each waiting for what cannot come.
 */
export function story(options: WorkbenchOptions, opened: (workbench: Workbench) => Promise<void>) {
  let workbench: Workbench;
  let failure: string | undefined;

  beforeAll(async () => {
    workbench = await openWorkbench(options);
    await opened(workbench);
  });
  beforeEach(() => {
    if (failure) throw new Error(`Not tried, because this failed: ${failure}`);
  });
  afterEach(async ({ task }) => {
    if (failure || task.result?.state !== 'fail') return;
    failure = task.name;
    await workbench.screenshot(`failed-${basename(task.file.name, '.test.ts')}`);
    // CI may keep only the log.
    const parts = workbench.page.locator('.notifications-toasts, .part.sidebar, .tabs-container');
    console.error(`The window shows:\n${(await parts.allInnerTexts()).join('\n---\n')}`);
  });
  afterAll(() => workbench.close());
}
