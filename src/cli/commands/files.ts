import { relative } from 'node:path';
import { preferredAgentOf } from '../../agents/locate';
import { EXIT, Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { count, printable } from '../../common/words';
import { findRepository } from '../../git/repository';
import { callerFromEnvironment } from '../../project/caller';
import { initProject } from '../../project/init';
import { loadWorkflow, type LoadedWorkflow } from '../../project/load';
import { findAnyWorkflow } from '../../project/one-task';
import { findWorkflow, workflowAt, type WorkflowFile } from '../../project/workflow-files';
import { drawGraph } from '../../workflow/diagram';
import { withoutHints } from '../../workflow/model';
import { answer, paintOf, writeLines, type Invocation, type OutputOptions } from '../invocation';
import { diagnosticLines, oneLine } from '../view/text';

export async function init(cli: Invocation, options: OutputOptions): Promise<number> {
  const { checkout } = await findRepository(cli.cwd);
  const agent = await preferredAgentOf(callerFromEnvironment(checkout, cli.env));
  const { file, created } = await initProject(checkout, agent);
  const { name } = workflowAt(checkout, file);
  const path = oneLine(relative(cli.cwd, file));
  answer(cli, options, { workflow: name, file, created }, () => [
    created ? `Wrote ${path}.` : `There is a workflow already: ${path}.`,
    `Edit it, then start it with ${plaitCommand('run', name)}.`,
  ]);
  return EXIT.success;
}

export async function validate(
  cli: Invocation,
  nameOrPath: string,
  options: OutputOptions,
): Promise<number> {
  const { name, file, loaded } = await read(cli, nameOrPath);
  if (!loaded.workflow) return reportInvalid(cli, file, loaded, options);
  const tasks = count(loaded.workflow.tasks.length, 'task');
  answer(cli, options, validation(loaded), (paint) => [
    ...diagnosticLines(file, loaded.diagnostics, cli.cwd, paint),
    `${oneLine(name)} is valid: ${tasks}.`,
  ]);
  return EXIT.success;
}

export async function graph(
  cli: Invocation,
  nameOrPath: string,
  options: OutputOptions & { format: 'text' | 'mermaid' | 'dot' },
): Promise<number> {
  const { file, loaded } = await read(cli, nameOrPath);
  if (!loaded.workflow) return reportInvalid(cli, file, loaded, options);
  const { format } = options;
  const drawing = drawGraph(loaded.workflow, format);
  answer(cli, options, { ...validation(loaded), format, graph: drawing }, () => [
    printable(drawing.trimEnd()),
  ]);
  return EXIT.success;
}

export function reportInvalid(
  cli: Invocation,
  file: string,
  loaded: LoadedWorkflow,
  options: OutputOptions,
): number {
  const problems = withoutHints(loaded.diagnostics);
  writeLines(cli.stderr, diagnosticLines(file, problems, cli.cwd, paintOf(cli)));
  answer(cli, options, validation(loaded), () => []);
  return EXIT.invalid;
}

/** A file can be checked outside any repository; only one kind of warning needs one. */
async function read(
  cli: Invocation,
  nameOrPath: string,
): Promise<WorkflowFile & { loaded: LoadedWorkflow }> {
  const { cwd } = cli;
  const repository = await findRepository(cwd).catch((error: unknown) => {
    if (error instanceof Problem && error.code === 'no-repository') return null;
    throw error;
  });
  const found = await (repository
    ? findAnyWorkflow(repository, nameOrPath, cwd)
    : findWorkflow(cwd, nameOrPath, cwd));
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
  const hints = diagnostics.filter(({ severity }) => severity === 'hint');
  return { ok: workflow !== null, tasks, diagnostics: withoutHints(diagnostics), hints };
}
