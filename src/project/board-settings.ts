import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { LoadedWorkflow } from './load';

export function boardSettingsFile(checkout: string): string {
  return join(checkout, '.plait', 'board.yaml');
}

/** The workflow's one task is the template for those of the board. No file means no settings. */
export async function loadBoardSettings(file: string): Promise<LoadedWorkflow> {
  const { loadWorkflow } = await import('./load');
  return loadWorkflow(file, null, { forBoard: true, text: existsSync(file) ? undefined : '' });
}
