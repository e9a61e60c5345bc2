import { EXIT } from '../../common/problem';
import { listed } from '../../common/words';
import type { RunStatus } from '../../protocol/status';
import { answer, writeLines, type Invocation, type OutputOptions } from '../invocation';
import { withRun } from '../runner-session';
import { landingLines, taskLandingLines } from '../view/landing';
import { headline, overrideLines } from '../view/run';
import { oneLine } from '../view/text';

interface LandOptions extends OutputOptions {
  squash?: boolean;
  linear?: boolean;
  mark?: boolean;
  message?: string;
  task?: string[];
  accepted?: boolean;
  undo?: boolean;
  check?: boolean;
  commit?: string;
}

export function land(cli: Invocation, nameOrPath: string, options: LandOptions): Promise<number> {
  const {
    squash = false,
    mark = false,
    linear,
    message,
    task: tasks,
    accepted,
    check,
    commit,
  } = options;
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const which = { workflow, caller, tasks, accepted };
    const before = await client.request('status', { workflow });
    if (options.undo) {
      const status = await client.request('undoLanding', which);
      answer(cli, options, status, (paint) => [
        headline(status, paint),
        describeUndo(before, status),
      ]);
      return EXIT.success;
    }
    const told = new Set<string>();
    await client.watch((status) => {
      if (status.workflow !== workflow || !status.landingCheck) return;
      const news = landingLines(status).filter((line) => !told.has(line));
      for (const line of news) told.add(line);
      writeLines(cli.stderr, news);
    });
    const how = { squash, linear, mark, message, check, commit };
    const status = await client.request('land', { ...which, ...how });
    answer(cli, options, status, (paint) => [
      headline(status, paint),
      ...taskLandingLines(status.taskLandings?.slice(before?.taskLandings?.length) ?? []),
      ...landingLines(status),
      ...overrideLines(status, paint),
    ]);
    return EXIT.success;
  });
}

function describeUndo(before: RunStatus | null, after: RunStatus): string {
  const kept = new Set(after.taskLandings?.map((it) => JSON.stringify(it)));
  const undone = before?.taskLandings?.filter((it) => !kept.has(JSON.stringify(it))) ?? [];
  const tasks = undone.flatMap((landing) => landing.tasks);
  if (tasks.length > 0) return `The landing of ${oneLine(listed(tasks))} has been taken back.`;
  return after.state === 'landed'
    ? 'The mark has been taken back, but its base branch still contains it.'
    : 'Its landing has been taken back.';
}
