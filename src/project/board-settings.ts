import { existsSync } from 'node:fs';
import type { LoadedWorkflow } from './load';

/** The workflow's one task is the template for those of the board. No file means no settings. */
export async function loadBoardSettings(file: string): Promise<LoadedWorkflow> {
  const { loadWorkflow } = await import('./load');
  return loadWorkflow(file, null, { forBoard: true, text: existsSync(file) ? undefined : '' });
}
