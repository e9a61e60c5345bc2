import pLimit from 'p-limit';
import type { Environment } from '../../common/environment';
import { explain } from '../../common/problem';
import { passedVariables } from '../../executor/remote/variables';
import type { Workers } from '../../executor/remote/workers';
import { loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow } from '../../project/load';
import { boardSettingsFile, listWorkflows } from '../../project/workflow-files';
import type { RunsOnReport } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { BOARD_WORKFLOW } from '../../workflow/model';
import type { RunsOn } from '../../workflow/runs-on';
import { inheritedFrom } from '../launch-context';

/** Somebody is waiting for the answer. */
const ROOM_MS = 10_000;

/** Starts a worker for each different `runsOn`, as a task would. */
export async function examineRunsOn(workers: Workers, caller: Caller): Promise<RunsOnReport[]> {
  const places = new Map<string, { runsOn: RunsOn; workflows: Set<string> }>();
  const loads = [
    ...(await listWorkflows(caller.checkout)).map(({ name, file }) => ({
      name,
      load: () => loadWorkflow(file, null),
    })),
    { name: BOARD_WORKFLOW, load: () => loadBoardSettings(boardSettingsFile(caller.checkout)) },
  ];
  for (const { name, load } of loads) {
    const { workflow } = await load();
    for (const { runsOn } of workflow ? [workflow, ...workflow.tasks] : []) {
      if (!runsOn) continue;
      const key = JSON.stringify(runsOn);
      places.set(key, {
        runsOn,
        workflows: new Set([...(places.get(key)?.workflows ?? []), name]),
      });
    }
  }
  return pLimit(4).map(places.values(), async ({ runsOn, workflows }) => ({
    kind: runsOn.kind,
    image: runsOn.image,
    workflows: [...workflows],
    ...(await examine(workers, runsOn, inheritedFrom(caller))),
  }));
}

async function examine(
  workers: Workers,
  runsOn: RunsOn,
  env: Environment,
): Promise<Omit<RunsOnReport, 'kind' | 'image' | 'workflows'>> {
  const { passed, unset } = passedVariables(runsOn, env);
  try {
    const waiting = {
      signal: new AbortController().signal,
      patienceMs: ROOM_MS,
      note: () => undefined,
      isQueueing: () => false,
    };
    const worker = await workers.start(runsOn, env, waiting);
    const agents = await worker
      .call('inspect', { env: passed })
      .finally(() => workers.remove(worker));
    return { problem: null, git: worker.about.git, node: worker.about.node, agents, unset };
  } catch (error) {
    return { problem: explain(error), git: null, node: null, agents: [], unset };
  }
}
