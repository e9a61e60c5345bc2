import { EXIT } from '../../common/problem';
import { plaitCommand, shellWord } from '../../common/shell-quoting';
import { count } from '../../common/words';
import type { DiscardReport, PublishReport } from '../../protocol/replies';
import { INTEGRATION } from '../../workflow/model';
import { answer, type Invocation, type OutputOptions } from '../invocation';
import { withRun } from '../runner-session';
import { headline, overrideLines } from '../view/run';
import { oneLine } from '../view/text';

interface PublishOptions extends OutputOptions {
  task?: string;
  branch?: string;
  push?: boolean;
  pr?: boolean;
}

export function publish(
  cli: Invocation,
  nameOrPath: string,
  options: PublishOptions,
): Promise<number> {
  const { task, branch, push = false, pr = false } = options;
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const report = await client.request('publish', { workflow, caller, task, branch, push, pr });
    answer(cli, options, report, (paint) => [
      headline(report.status, paint),
      ...publishLines(report),
      ...overrideLines(report.status, paint),
    ]);
    return EXIT.success;
  });
}

export function discard(
  cli: Invocation,
  nameOrPath: string,
  options: OutputOptions,
): Promise<number> {
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const report = await client.request('discard', { workflow, caller });
    answer(cli, options, report, (paint) => [
      headline(report.status, paint),
      ...discardLines(report),
    ]);
    return EXIT.success;
  });
}

const PULL_REQUEST_WORDS = {
  opened: 'Opened the pull request',
  updated: 'Updated the pull request',
  unchanged: 'Its pull request is',
};

function publishLines(report: PublishReport): string[] {
  const { task, changed, remote, pullRequest, pullRequestAction, status } = report;
  const what = task === INTEGRATION ? 'the result' : `task ${oneLine(task)}`;
  const [branch, commit] = [oneLine(report.branch), report.commit.slice(0, 10)];
  const only = task === INTEGRATION ? [] : ['--task', task];
  const lines = [
    changed ? `Published ${what} on ${branch}, at ${commit}.` : `${branch} is up to date.`,
    remote === null
      ? `It is not pushed. ${plaitCommand('publish', status.workflow, ...only, '--push')} does that.`
      : `It is pushed to ${oneLine(remote)}.`,
  ];
  if (pullRequest === null) return lines;
  return [
    ...lines,
    `${PULL_REQUEST_WORDS[pullRequestAction ?? 'unchanged']} ${oneLine(pullRequest)}`,
  ];
}

function discardLines({ snapshots, keptBranches, status }: DiscardReport): string[] {
  const { workflow, runNumber } = status;
  const look = plaitCommand('status', workflow, '--run', String(runNumber));
  return [
    status.base === null
      ? 'The files in your checkout are left as they are.'
      : snapshots.length === 0
        ? 'It had no work to keep.'
        : `Its work is kept in ${count(snapshots.length, 'snapshot')}: see ${look}.`,
    ...keptBranches.map(
      (branch) =>
        `${oneLine(branch)} is checked out, so it stays. Once you have left it, \`git branch -D ${shellWord(branch)}\` removes it.`,
    ),
    `${plaitCommand('run', workflow)} starts a new run.`,
  ];
}
