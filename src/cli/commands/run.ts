import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { boardOf, BoardStore } from '../../board/store';
import { readBudget } from '../../common/budget';
import { EXIT, Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { findRepository, type Repository } from '../../git/repository';
import { loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow } from '../../project/load';
import { createOneTask, findAnyWorkflow, type OneTask } from '../../project/one-task';
import {
  boardSettingsFile,
  findWorkflow,
  withAlias,
  type WorkflowFile,
} from '../../project/workflow-files';
import { hasRuns } from '../../protocol/address';
import type { Params } from '../../protocol/requests';
import { notRunYet } from '../../protocol/replies';
import type { RunState, RunStatus } from '../../protocol/status';
import { BOARD_WORKFLOW, type UpstreamPolicy } from '../../workflow/model';
import {
  answer,
  paintOf,
  progressStream,
  writeLines,
  type Invocation,
  type OutputOptions,
} from '../invocation';
import { readInputs } from '../inputs';
import { follow, runName, withRun, withRunner, type RunnerSession } from '../runner-session';
import { leftOnBoard } from '../view/board';
import { previewLines } from '../view/preview';
import { showProgress } from '../view/progress';
import { summary } from '../view/run';
import { diagnosticLines } from '../view/text';
import { reportInvalid } from './files';

interface RunOptions extends OutputOptions {
  task?: string[];
  fresh?: boolean;
  dryRun?: boolean;
  detach?: boolean;
  onUpstreamChange?: UpstreamPolicy;
  set?: string[];
  as?: string;
  after?: string;
  budget?: string;
  unattended?: boolean;
}

export async function run(
  cli: Invocation,
  nameOrPath: string,
  options: RunOptions,
): Promise<number> {
  if (nameOrPath === BOARD_WORKFLOW) {
    if (options.as === undefined) return runBoard(cli, options);
    throw new Problem('usage', 'The board has one run at a time.', 'Leave out `--as`.', 'invalid');
  }
  const repository = await findRepository(cli.cwd);
  const { name, file } = withAlias(
    await findWorkflowToRun(cli, repository, nameOrPath),
    options.as,
  );
  const refuseIfInvalid = async (): Promise<number | null> => {
    const loaded = await loadWorkflow(file, null);
    return loaded.workflow ? null : reportInvalid(cli, file, loaded, options);
  };
  // The runner reads the file anyway. Reading it first only keeps an invalid one from leaving records.
  const refused = hasRuns(repository.commonDir, name) ? null : await refuseIfInvalid();
  try {
    return refused ?? (await start(cli, repository, { workflow: name, file }, options));
  } catch (error) {
    const code =
      error instanceof Problem && error.code === 'invalid-workflow' && (await refuseIfInvalid());
    if (code) return code;
    throw error;
  }
}

/** A file from outside the workflows folder goes by its name once it has run. */
async function findWorkflowToRun(
  cli: Invocation,
  repository: Repository,
  asked: string,
): Promise<WorkflowFile> {
  const { checkout, commonDir } = repository;
  try {
    return await findAnyWorkflow(repository, asked, cli.cwd);
  } catch (error) {
    const unknown = error instanceof Problem && error.code === 'unknown-workflow';
    if (!unknown || !hasRuns(commonDir, asked)) throw error;
    const status = await withRunner(cli, repository, ({ client }) =>
      client.request('status', { workflow: asked }),
    );
    if (!status?.file) throw error;
    const { file } = await findWorkflow(checkout, resolve(checkout, status.file), checkout);
    return { name: asked, file };
  }
}

export async function runOneTask(
  cli: Invocation,
  prompt: string,
  options: RunOptions & Omit<OneTask, 'prompt'>,
): Promise<number> {
  const { agent, mode, model, effort, check, candidates } = options;
  const repository = await findRepository(cli.cwd);
  const { name, file } = await createOneTask(repository, {
    prompt,
    agent,
    mode,
    model,
    effort,
    check,
    candidates,
  });
  try {
    const fault = (await loadWorkflow(file, null)).diagnostics.find(
      (it) => it.severity === 'error',
    );
    if (fault) {
      const cause = fault.code === 'missing-prompt' ? 'The prompt is empty.' : fault.message;
      throw new Problem('usage', cause, 'Correct it, and try again.', 'invalid');
    }
    return await start(cli, repository, { workflow: name, file }, options);
  } finally {
    if (!hasRuns(repository.commonDir, name)) await rm(file);
  }
}

export async function runBoard(
  cli: Invocation,
  options: RunOptions & { dir?: string; maxTasks?: number },
): Promise<number> {
  const repository = await findRepository(cli.cwd);
  const file = boardSettingsFile(repository.checkout);
  const loaded = await loadBoardSettings(file);
  if (!loaded.workflow) return reportInvalid(cli, file, loaded, options);
  const { dir, maxTasks } = options;
  const board = { folder: dir && resolve(cli.cwd, dir), maxTasks };
  const code = await start(cli, repository, { workflow: BOARD_WORKFLOW, file, board }, options);
  if (code === EXIT.success && !options.detach && !options.dryRun)
    await tellWhatIsLeft(cli, repository, dir);
  return code;
}

/** A run that is done may have left out what others hold, or what was past its limit. */
async function tellWhatIsLeft(
  cli: Invocation,
  repository: Repository,
  dir: string | undefined,
): Promise<void> {
  const store = dir ? new BoardStore(resolve(cli.cwd, dir)) : boardOf(repository);
  writeLines(cli.stderr, leftOnBoard(await store.read()));
}

async function start(
  cli: Invocation,
  repository: Repository,
  target: Pick<Params<'run'>, 'workflow' | 'file' | 'board'>,
  options: RunOptions,
): Promise<number> {
  const { workflow: name, file } = target;
  const settings = {
    inputs: await readInputs(options.set ?? [], cli.cwd),
    budget: options.budget === undefined ? undefined : readBudget(options.budget),
    after: options.after === undefined ? undefined : await runName(cli, repository, options.after),
  };
  return withRunner(cli, repository, async (session) => {
    const { client } = session;
    const caller = { ...session.caller, unattended: options.unattended };
    const { task: tasks = [], fresh = false, onUpstreamChange } = options;
    const paint = paintOf(cli);
    const request = { ...target, ...settings, caller, tasks, fresh, onUpstreamChange };
    if (options.dryRun) {
      const preview = await client.request('preview', request);
      writeLines(cli.stderr, diagnosticLines(file, preview.warnings, cli.cwd, paint));
      answer(cli, options, preview, () => previewLines(preview, { brief: false }, paint));
      return EXIT.success;
    }

    const { preview, status } = await client.request('run', request);
    writeLines(cli.stderr, diagnosticLines(file, preview.warnings, cli.cwd, paint));
    writeLines(progressStream(cli, options), previewLines(preview, { brief: true }, paint));
    if (!options.detach) return followUntilIdle(cli, session, status, options);
    answer(cli, options, status, () => [`Follow it with ${plaitCommand('wait', name)}.`]);
    return EXIT.success;
  });
}

export function wait(cli: Invocation, nameOrPath: string, options: OutputOptions): Promise<number> {
  return withRun(cli, nameOrPath, async (session) => {
    const { client, workflow } = session;
    const status = await client.request('status', { workflow });
    if (!status) throw notRunYet(workflow);
    return followUntilIdle(cli, session, status, options);
  });
}

export function sync(
  cli: Invocation,
  nameOrPath: string,
  task: string | undefined,
  options: OutputOptions & Pick<Params<'sync'>, 'onto' | 'advance' | 'onUpstreamChange'>,
): Promise<number> {
  const { onto, advance, onUpstreamChange } = options;
  return withRun(cli, nameOrPath, async (session) => {
    const { client, workflow, caller } = session;
    const request = { workflow, caller, task, onto, advance, onUpstreamChange };
    return followUntilIdle(cli, session, await client.request('sync', request), options);
  });
}

/** Follows a run until nothing can advance without a person. */
async function followUntilIdle(
  cli: Invocation,
  session: RunnerSession,
  first: RunStatus,
  options: OutputOptions,
): Promise<number> {
  const progress = showProgress(progressStream(cli, options), paintOf(cli));
  cli.beforeInterrupt(() => {
    progress.close();
    const hint = `The run goes on. ${plaitCommand('wait', first.workflow)} follows it; ${plaitCommand('stop', first.workflow)} stops it.`;
    writeLines(cli.stderr, ['', hint]);
  });

  let last = first;
  progress.show(first);
  try {
    await follow(cli, session, (status) => {
      if (status.workflow !== first.workflow) return false;
      progress.show((last = status));
      return status.state !== 'running';
    });
  } finally {
    progress.close();
  }
  answer(cli, options, last, (paint) => summary(last, paint));
  return exitCodeOf(last.state);
}

/** A run is left `running` only when the runner was shut down under the command. */
function exitCodeOf(state: RunState): number {
  if (['failed', 'stopped', 'running', 'discarded'].includes(state)) return EXIT.failure;
  return state === 'needs-input' || state === 'paused' ? EXIT.waiting : EXIT.success;
}
