import { BOARD_WORKFLOW } from '../workflow/model';
import { findWorkflow } from './workflow-files';

/** A run keeps its name when its file is gone, or was never under the workflows folder. */
export async function findRunName(
  checkout: string,
  nameOrPath: string,
  hasRun: (name: string) => boolean,
): Promise<string> {
  if (nameOrPath === BOARD_WORKFLOW) return nameOrPath;
  try {
    return (await findWorkflow(checkout, nameOrPath, process.cwd())).name;
  } catch (error) {
    if (hasRun(nameOrPath)) return nameOrPath;
    throw error;
  }
}
