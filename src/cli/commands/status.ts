import { EXIT, Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { findRepository, type Repository } from '../../git/repository';
import { listWorkflows } from '../../project/workflow-files';
import { hasRuns } from '../../protocol/address';
import { historyLines } from '../../protocol/history-text';
import { markdownReport } from '../../protocol/markdown-report';
import { answer, paintOf, type Invocation, type OutputOptions } from '../invocation';
import { follow, runName, withRunner } from '../runner-session';
import { showProgress } from '../view/progress';
import { headline, summary } from '../view/run';
import { inertJson, oneLine } from '../view/text';

interface StatusOptions extends OutputOptions {
  watch?: boolean;
  markdown?: boolean;
  run?: number;
}

export async function status(
  cli: Invocation,
  nameOrPath: string | undefined,
  options: StatusOptions,
): Promise<number> {
  if (nameOrPath === undefined && (options.run !== undefined || options.markdown)) {
    const remedy = 'Put its name after `status`. `plait status` lists the workflows.';
    throw new Problem(
      'usage',
      `\`--${options.markdown ? 'markdown' : 'run'}\` applies to one workflow.`,
      remedy,
      'invalid',
    );
  }
  const repository = await findRepository(cli.cwd);
  const workflow = nameOrPath === undefined ? null : await runName(cli, repository, nameOrPath);
  if (options.watch) await watch(cli, repository, workflow, options);
  else if (workflow === null) await showAll(cli, repository, options);
  else await showOne(cli, repository, workflow, options);
  return EXIT.success;
}

async function showOne(
  cli: Invocation,
  repository: Repository,
  workflow: string,
  options: StatusOptions,
): Promise<void> {
  const { run: runNumber } = options;
  const found = hasRuns(repository.commonDir, workflow)
    ? await withRunner(cli, repository, ({ client }) =>
        client.request('status', { workflow, runNumber }),
      )
    : null;
  if (!found && runNumber !== undefined) {
    const remedy = `${plaitCommand('status', workflow)} shows the current one.`;
    throw new Problem('no-run', `${workflow} has no run ${runNumber}.`, remedy, 'invalid');
  }
  const never = {
    workflow,
    runNumber: null,
    state: null,
    base: null,
    integration: null,
    tasks: [],
  };
  answer(cli, options, found ?? never, (paint) => {
    if (!found) return [notRunLine(workflow)];
    return options.markdown ? [markdownReport(found)] : summary(found, paint);
  });
}

export async function history(
  cli: Invocation,
  nameOrPath: string,
  task: string | undefined,
  options: OutputOptions,
): Promise<number> {
  const repository = await findRepository(cli.cwd);
  const workflow = await runName(cli, repository, nameOrPath);
  const runs = hasRuns(repository.commonDir, workflow)
    ? await withRunner(cli, repository, ({ client }) =>
        client.request('fullHistory', { workflow, task }),
      )
    : [];
  answer(cli, options, runs, () => (runs.length > 0 ? historyLines(runs) : [notRunLine(workflow)]));
  return EXIT.success;
}

async function showAll(
  cli: Invocation,
  repository: Repository,
  options: StatusOptions,
): Promise<void> {
  const statuses = hasRuns(repository.commonDir)
    ? await withRunner(cli, repository, ({ client }) => client.request('statuses', {}))
    : [];
  const names = (await listWorkflows(repository.checkout, cli.cwd)).map(({ name }) => name);
  const withoutStatus = names.filter((name) => !statuses.some(({ workflow }) => workflow === name));
  const lines = [
    ...statuses.map((status) => headline(status, paintOf(cli))),
    ...withoutStatus.map((name) =>
      hasRuns(repository.commonDir, name) ? unreadableLine(name) : notRunLine(name),
    ),
  ];
  answer(cli, options, statuses, () =>
    lines.length > 0 ? lines : ['There is no workflow yet. `plait init` writes one.'],
  );
}

/** With `--json`, each change is one line that holds the whole status. */
function watch(
  cli: Invocation,
  repository: Repository,
  workflow: string | null,
  { json }: StatusOptions,
): Promise<void> {
  return withRunner(cli, repository, async (session) => {
    const progress = json ? null : showProgress(cli.stdout, paintOf(cli));
    try {
      await follow(cli, session, (status) => {
        if (workflow !== null && status.workflow !== workflow) return false;
        if (progress) progress.show(status);
        else cli.stdout.write(`${inertJson(JSON.stringify(status))}\n`);
        return false;
      });
    } finally {
      progress?.close();
    }
  });
}

function notRunLine(workflow: string): string {
  return `${oneLine(workflow)}: not run yet`;
}

function unreadableLine(workflow: string): string {
  return `${oneLine(workflow)}: no run can be read; see ${plaitCommand('status', workflow)}`;
}
