import { resolve } from 'node:path';
import { boardOf, BoardStore } from '../../board/store';
import { EXIT } from '../../common/exit-codes';
import { Problem } from '../../common/problem';
import { findRepository, type Repository } from '../../git/repository';
import { boardSettingsFile, loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow } from '../../project/load';
import { findWorkflow, type WorkflowFile } from '../../project/workflow-files';
import { hasRuns } from '../../protocol/address';
import type { Params } from '../../protocol/requests';
import { notRunYet, type RunStatus } from '../../protocol/status';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { withRun, withRunner, type Context } from '../context';
import { follow } from '../follow';
import { answer, exitCodeOf, progressStream, writeLines, type OutputOptions } from '../output';
import { leftOnBoard } from '../view/board';
import { diagnosticLines } from '../view/diagnostics';
import { previewLines } from '../view/preview';
import { showProgress } from '../view/progress';
import { summary } from '../view/summary';
import { shellWord } from '../view/text';
import { reportInvalid } from './files';

interface RunOptions extends OutputOptions {
  task?: string[];
  fresh?: boolean;
  dryRun?: boolean;
  detach?: boolean;
}

export async function run(nameOrPath: string, options: RunOptions): Promise<number> {
  if (nameOrPath === BOARD_WORKFLOW) return runBoard(options);
  const repository = await findRepository(process.cwd());
  const { name, file } = await findWorkflowToRun(repository, nameOrPath);
  const refuseIfInvalid = async (): Promise<number | null> => {
    const loaded = await loadWorkflow(file, null);
    return loaded.workflow ? null : reportInvalid(file, loaded, options);
  };
  // The runner reads the file anyway. Reading it first only keeps an invalid one from leaving records.
  const refused = hasRuns(repository.commonDir, name) ? null : await refuseIfInvalid();
  try {
    return refused ?? (await start(repository, { workflow: name, file }, options));
  } catch (error) {
    const code =
      error instanceof Problem && error.code === 'invalid-workflow' && (await refuseIfInvalid());
    if (code) return code;
    throw error;
  }
}

/** A file from outside the workflows folder goes by its name once it has run. */
async function findWorkflowToRun(repository: Repository, asked: string): Promise<WorkflowFile> {
  const { checkout, commonDir } = repository;
  try {
    return await findWorkflow(checkout, asked, process.cwd());
  } catch (error) {
    const unknown = error instanceof Problem && error.code === 'unknown-workflow';
    if (!unknown || !hasRuns(commonDir, asked)) throw error;
    const status = await withRunner(repository, ({ client }) =>
      client.request('status', { workflow: asked }),
    );
    if (!status?.file) throw error;
    return findWorkflow(checkout, resolve(checkout, status.file), checkout);
  }
}

export async function runBoard(
  options: RunOptions & { dir?: string; maxTasks?: number },
): Promise<number> {
  const repository = await findRepository(process.cwd());
  const file = boardSettingsFile(repository.checkout);
  const loaded = await loadBoardSettings(file);
  if (!loaded.workflow) return reportInvalid(file, loaded, options);
  const { dir, maxTasks } = options;
  const board = { folder: dir && resolve(dir), maxTasks };
  const code = await start(repository, { workflow: BOARD_WORKFLOW, file, board }, options);
  if (code === EXIT.success && !options.detach && !options.dryRun)
    await tellWhatIsLeft(repository, dir);
  return code;
}

/** A run that is done may have left out what others hold, or what was past its limit. */
async function tellWhatIsLeft(repository: Repository, dir: string | undefined): Promise<void> {
  const store = dir ? new BoardStore(resolve(dir)) : boardOf(repository);
  writeLines(process.stderr, leftOnBoard(await store.read()));
}

function start(
  repository: Repository,
  target: Pick<Params<'run'>, 'workflow' | 'file' | 'board'>,
  options: RunOptions,
): Promise<number> {
  const { workflow: name, file } = target;
  return withRunner(repository, async (context) => {
    const { client, caller } = context;
    const { task: tasks = [], fresh = false } = options;
    const request = { ...target, caller, tasks, fresh };
    if (options.dryRun) {
      const preview = await client.request('preview', request);
      writeLines(process.stderr, diagnosticLines(file, preview.warnings));
      answer(options, preview, () => previewLines(preview, { brief: false }));
      return EXIT.success;
    }

    const { preview, status } = await client.request('run', request);
    writeLines(process.stderr, diagnosticLines(file, preview.warnings));
    writeLines(progressStream(options), previewLines(preview, { brief: true }));
    if (!options.detach) return followToRest(context, status, options);
    answer(options, status, () => [`Follow it with \`plait wait ${shellWord(name)}\`.`]);
    return EXIT.success;
  });
}

export function wait(nameOrPath: string, options: OutputOptions): Promise<number> {
  return withRun(nameOrPath, async (context) => {
    const { client, workflow } = context;
    const status = await client.request('status', { workflow });
    if (!status) throw notRunYet(workflow);
    return followToRest(context, status, options);
  });
}

export function sync(nameOrPath: string, options: OutputOptions): Promise<number> {
  return withRun(nameOrPath, async (context) => {
    const { client, workflow, caller } = context;
    return followToRest(context, await client.request('sync', { workflow, caller }), options);
  });
}

/** Follows a run until nothing can advance without a person. */
async function followToRest(
  context: Context,
  first: RunStatus,
  options: OutputOptions,
): Promise<number> {
  const progress = showProgress(progressStream(options));
  process.once('SIGINT', () => {
    progress.close();
    const name = shellWord(first.workflow);
    const hint = `The run goes on. \`plait wait ${name}\` follows it; \`plait stop ${name}\` stops it.`;
    writeLines(process.stderr, ['', hint]);
    process.exit(EXIT.interrupted);
  });

  let last = first;
  progress.show(first);
  try {
    await follow(context, (status) => {
      if (status.workflow !== first.workflow) return false;
      progress.show((last = status));
      return status.state !== 'running';
    });
  } finally {
    progress.close();
  }
  answer(options, last, () => summary(last));
  return last.state === 'running' ? EXIT.failure : exitCodeOf(last.state);
}
