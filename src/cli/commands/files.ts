import { relative } from 'node:path';
import { preferredAgentOf } from '../../agents/locate';
import { EXIT } from '../../common/exit-codes';
import { Problem } from '../../common/problem';
import { count } from '../../common/words';
import { callerFromEnvironment } from '../../project/caller';
import { initProject } from '../../project/init';
import { loadWorkflow, type LoadedWorkflow } from '../../project/load';
import { findRepository } from '../../git/repository';
import { findWorkflow, workflowAt, type WorkflowFile } from '../../project/workflow-files';
import { drawGraph } from '../../workflow/diagram';
import { answer, writeLines, type OutputOptions } from '../output';
import { diagnosticLines } from '../view/diagnostics';
import { oneLine, shellWord } from '../view/text';

export async function init(options: OutputOptions): Promise<number> {
  const { checkout } = await findRepository(process.cwd());
  const agent = await preferredAgentOf(callerFromEnvironment(checkout));
  const { file, created } = await initProject(checkout, agent);
  const { name } = workflowAt(checkout, file);
  const path = oneLine(relative(process.cwd(), file));
  answer(options, { workflow: name, file, created }, () => [
    created ? `Wrote ${path}.` : `There is a workflow already: ${path}.`,
    `Edit it, then start it with \`plait run ${shellWord(name)}\`.`,
  ]);
  return EXIT.success;
}

export async function validate(nameOrPath: string, options: OutputOptions): Promise<number> {
  const { name, file, loaded } = await read(nameOrPath);
  if (!loaded.workflow) return reportInvalid(file, loaded, options);
  const tasks = count(loaded.workflow.tasks.length, 'task');
  answer(options, validation(loaded), () => [
    ...diagnosticLines(file, loaded.diagnostics),
    `${oneLine(name)} is valid: ${tasks}.`,
  ]);
  return EXIT.success;
}

export async function graph(
  nameOrPath: string,
  options: OutputOptions & { format: 'text' | 'mermaid' | 'dot' },
): Promise<number> {
  const { file, loaded } = await read(nameOrPath);
  if (!loaded.workflow) return reportInvalid(file, loaded, options);
  const { format } = options;
  const drawing = drawGraph(loaded.workflow, format);
  answer(options, { ...validation(loaded), format, graph: drawing }, () => [drawing.trimEnd()]);
  return EXIT.success;
}

export function reportInvalid(
  file: string,
  loaded: LoadedWorkflow,
  options: OutputOptions,
): number {
  writeLines(process.stderr, diagnosticLines(file, loaded.diagnostics));
  answer(options, validation(loaded), () => []);
  return EXIT.invalid;
}

/** A file can be checked outside any repository; only one kind of warning needs one. */
async function read(nameOrPath: string): Promise<WorkflowFile & { loaded: LoadedWorkflow }> {
  const cwd = process.cwd();
  const repository = await findRepository(cwd).catch((error: unknown) => {
    if (error instanceof Problem && error.code === 'no-repository') return null;
    throw error;
  });
  const found = await findWorkflow(repository?.checkout ?? cwd, nameOrPath, cwd);
  return { ...found, loaded: await loadWorkflow(found.file, repository) };
}

function validation({ workflow, diagnostics, texts }: LoadedWorkflow): object {
  const tasks = (workflow?.tasks ?? []).map(({ id, title, dependencies, instruction }) => {
    const text = texts.get(id) ?? null;
    const isCommand = instruction.kind === 'run';
    return {
      id,
      title,
      dependencies,
      prompt: isCommand ? null : text,
      run: isCommand ? text : null,
    };
  });
  return { ok: workflow !== null, tasks, diagnostics };
}
