/** The thread in which the editor parses workflows, so that a large one holds up nothing else. */
import { parentPort } from 'node:worker_threads';
import { explain, Problem } from '../../common/problem';
import { cacheTrees } from '../../workflow/syntax/read-tree';
import { analysis } from './analysis';
import type { Reply, Request } from './analyzer';

async function answer({ id, method, args }: Request): Promise<Reply> {
  try {
    return { id, result: await (analysis[method] as (...args: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (!(error instanceof Problem)) return { id, error: explain(error) };
    return { id, problem: [error.code, error.message, error.remedy, error.kind] };
  }
}

cacheTrees();
parentPort?.on('message', (request: Request) => {
  void answer(request).then((reply) => parentPort?.postMessage(reply));
});
