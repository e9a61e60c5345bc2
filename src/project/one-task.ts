// `plait do`: a workflow of one task, which is kept with the runs and not in the checkout.
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode } from '../common/problem';
import { safeName } from '../common/safe-name';
import { shorten, singleSpaced } from '../common/words';
import type { Repository } from '../git/repository';
import { findWorkflow, listWorkflows, type WorkflowFile } from './workflow-files';

export interface OneTask {
  prompt: string;
  agent?: string;
  mode?: string;
  model?: string;
  effort?: string;
  check?: string[];
  candidates?: number;
}

const WORDS_IN_NAME = 4;
const LONGEST_TITLE = 72;

export async function createOneTask(repository: Repository, task: OneTask): Promise<WorkflowFile> {
  const title = shorten(singleSpaced(task.prompt.trim().replace(/\n.*/s, '')), LONGEST_TITLE);
  const text = `${JSON.stringify({ tasks: [{ id: 'task', title, ...task }] }, null, 2)}\n`;
  const words = task.prompt.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = ['do', ...words.slice(0, WORDS_IN_NAME)].join('-').slice(0, 40).replace(/-$/, '');
  const taken = new Set((await listWorkflows(repository.checkout)).map(({ name }) => name));
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (taken.has(name)) continue;
    const file = fileOf(repository, name);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    try {
      await writeFile(file, text, { flag: 'wx', mode: 0o600 });
      return { name, file };
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

/** Null unless `do` has made a workflow of this name. */
export function oneTaskFile(
  repository: Pick<Repository, 'commonDir'>,
  name: string,
): string | null {
  const file = fileOf(repository, name);
  return existsSync(file) ? file : null;
}

function fileOf({ commonDir }: Pick<Repository, 'commonDir'>, name: string): string {
  return join(commonDir, 'plait', 'do', `${safeName(name)}.json`);
}

/** Like `findWorkflow`, with those that `do` has made. */
export async function findAnyWorkflow(
  repository: Repository,
  nameOrPath: string,
  cwd: string,
): Promise<WorkflowFile> {
  try {
    return await findWorkflow(repository.checkout, nameOrPath, cwd);
  } catch (error) {
    const file = oneTaskFile(repository, nameOrPath);
    if (file === null) throw error;
    return { name: nameOrPath, file };
  }
}
