import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { explain, Problem } from '../common/problem';
import type { AgentName } from '../workflow/model';
import { exampleFor } from '../workflow/templates';
import { proposeSetup } from './lock-files';
import { listWorkflows, WORKFLOW_FOLDER } from './workflow-files';

/** Writes an example, unless the checkout has a workflow already. */
export async function initProject(
  checkout: string,
  agent: AgentName,
): Promise<{ file: string; created: boolean }> {
  const [existing] = await listWorkflows(checkout);
  if (existing) return { file: existing.file, created: false };
  return {
    file: await createWorkflow(
      checkout,
      'example',
      exampleFor(agent, await proposeSetup(checkout)),
    ),
    created: true,
  };
}

/** Writes a new workflow file and returns its path. It never overwrites one. */
export async function createWorkflow(
  checkout: string,
  name: string,
  text: string,
): Promise<string> {
  const file = join(checkout, WORKFLOW_FOLDER, `${name}.yaml`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
  } catch (error) {
    throw new Problem(
      'cannot-write',
      `${file} could not be created (${explain(error)}).`,
      'Check that the name is free, and that you may write to that folder.',
    );
  }
  return file;
}
