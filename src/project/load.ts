import { basename } from 'node:path';
import type { Repository } from '../git/repository';
import { HandOffs, inlinePrompts } from '../workflow/hand-offs';
import { LIMIT_MESSAGES, MAX_FILE_BYTES } from '../workflow/limits';
import { FILE_START, type Diagnostic, type Workflow } from '../workflow/model';
import { parseWorkflow, type ParsedWorkflow, type WrittenWorkflow } from '../workflow/parse';
import { Report } from '../workflow/report';
import { isSharedWorkspace } from '../workflow/written-tasks';
import { warnOfCheckoutPaths } from './checkout-paths';
import { loadSettingsFor } from './codedag-settings';
import { readText } from './files';
import { warnOfIgnoredPaths } from './ignored-paths';
import { readPromptFiles } from './prompt-files';
import { warnOfUnmatchedSetupInputs } from './setup-inputs';
import { warnOfUncommittedInputs } from './uncommitted-inputs';
import { projectFolderOf } from './workflow-files';

export interface LoadedWorkflow {
  /** Null if and only if there is an error. */
  workflow: Workflow | null;
  diagnostics: Diagnostic[];
  /** Each task's prompt, read from its file if need be, or its command. */
  texts: Map<string, string>;
  /** The text of every prompt file, by its path as typed. */
  promptFiles: Map<string, string>;
  /** Null when the text cannot be read as a mapping. */
  written: WrittenWorkflow | null;
}

interface LoadOptions {
  /** An unsaved buffer, in place of the file's content. */
  text?: string;
  /** A run's pinned commit, in place of `baseRef`. */
  base?: string;
  /** The file holds the board's settings. */
  forBoard?: boolean;
  /** Saves parsing again, if it is of the same text. */
  parsed?: ParsedWorkflow;
}

const LIMIT = { bytes: MAX_FILE_BYTES, message: LIMIT_MESSAGES.file };

/** Reads a workflow with its prompt files and settings. Without a repository, it starts no process. */
export async function loadWorkflow(
  file: string,
  repository: Repository | null,
  { text, base, forBoard, parsed }: LoadOptions = {},
): Promise<LoadedWorkflow> {
  const texts = new Map<string, string>();
  const read = text === undefined ? await readText(file, basename(file), LIMIT) : { text };
  if (!('text' in read)) {
    return {
      workflow: null,
      diagnostics: [{ severity: 'error', ...read, ...FILE_START }],
      texts,
      promptFiles: new Map(),
      written: null,
    };
  }
  const settings = await loadSettingsFor(file);
  const { workflow, diagnostics, written } =
    parsed?.written?.text === read.text ? parsed : parseWorkflow(read.text, { forBoard, settings });
  if (!written) return { workflow, diagnostics, texts, promptFiles: new Map(), written };

  const report = new Report(written.lines, diagnostics);
  const checkout = repository?.checkout ?? projectFolderOf(file);
  const { texts: promptFiles, ofTasks: filePrompts } = await readPromptFiles(
    written,
    { workflowFile: file, checkout },
    report,
  );
  const handOffs = new HandOffs(written.tasks, report);
  handOffs.warnOfMissingDependencies(filePrompts);
  if (!isSharedWorkspace(written.reading)) {
    const prompts = [...inlinePrompts(written.tasks, written.text), ...filePrompts];
    const checkouts = [checkout, repository?.mainCheckout].flatMap((path) => path ?? []);
    await warnOfCheckoutPaths(checkouts, { written, prompts }, report);
    if (repository) {
      const { reading } = written;
      await warnOfUncommittedInputs(repository, { reading, prompts, handOffs }, base);
      await warnOfIgnoredPaths(repository, { written, prompts, handOffs }, base, report);
      await warnOfUnmatchedSetupInputs(repository, written, base, report);
    }
  }

  for (const { id, instruction } of workflow?.tasks ?? []) {
    if (instruction.kind !== 'promptFile') texts.set(id, instruction.text);
  }
  for (const prompt of filePrompts) texts.set(prompt.task, prompt.text);
  return {
    workflow: report.hasErrors ? null : workflow,
    diagnostics: report.diagnostics(),
    texts,
    promptFiles,
    written,
  };
}
