/** All that the editor asks of the workflow parser. It runs in a worker, on plain data. */
import { isDeepStrictEqual } from 'node:util';
import type { BoardTask } from '../../board/task';
import type { Repository } from '../../git/repository';
import { importTaskList, tagsOf } from '../../project/board-import';
import { inspectBoard } from '../../project/board-inspection';
import { loadBoardRules, loadBoardSettings, readOwnSettings } from '../../project/board-settings';
import { loadSettingsFor } from '../../project/codedag-settings';
import { loadWorkflow, type LoadedWorkflow } from '../../project/load';
import { completionsAt, type CompletionOption } from '../../workflow/assist/completion';
import { explainAt, type Explanation } from '../../workflow/assist/hover';
import { idAt, referencesTo } from '../../workflow/assist/ids';
import { outlineOf, type Heading } from '../../workflow/assist/outline';
import { quickFixesFor, type QuickFix } from '../../workflow/assist/quick-fix';
import { recheckTask } from '../../workflow/assist/recheck';
import type { ProjectSettings } from '../../workflow/codedag-settings';
import { planEdit } from '../../workflow/edits/plan-edit';
import type { Diagnostic, Workflow, WorkflowTask } from '../../workflow/model';
import { parseWorkflow, type ParsedWorkflow } from '../../workflow/parse';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import { fold } from '../../workflow/spelling';
import { spanOf, type TextSpan } from '../../workflow/syntax/tree';

/** A document as it is in the editor. */
export interface Source {
  file: string;
  text: string;
  forBoard: boolean;
}

/** What other files and git add to a text. */
export interface Surroundings {
  settings: ProjectSettings;
  /** Such as a missing prompt file. */
  diagnostics: Diagnostic[];
}

export interface Findings {
  ofText: Diagnostic[];
  /** Only an open file's are told apart. */
  surroundings?: Surroundings;
}

export interface NamedTask {
  id: string;
  /** Where it is named at the cursor. */
  span: TextSpan;
  definition: TextSpan;
  references: TextSpan[];
}

type Parsed = ParsedWorkflow & { settings: ProjectSettings };
let latest: { source: Source; parsed: Parsed } | undefined;
/** The latest without a syntax error. */
let readable: typeof latest;

/** Up to this many tasks, checking all of them takes less than a frame. */
const FEW_TASKS = 100;
/** Handing a longer list to VS Code would hold up the extension host. */
const MOST_LISTED = 1000;

/** After a key, several features ask about the same text. */
async function parse(source: Source): Promise<Parsed> {
  const { text, forBoard } = source;
  const settings = await loadSettingsFor(source.file);
  if (!latest || !isDeepStrictEqual([source, settings], [latest.source, latest.parsed.settings])) {
    latest = { source, parsed: { ...parseWorkflow(text, { forBoard, settings }), settings } };
    if (latest.parsed.written) readable = latest;
  }
  return latest.parsed;
}

function recheck({ file, text, forBoard }: Source): Diagnostic[] | null {
  if (readable?.source.file !== file) return null;
  const { parsed } = readable;
  if ((parsed.written?.tasks.length ?? 0) <= FEW_TASKS) return null;
  const { settings } = parsed;
  return recheckTask(text, parsed, (task) => parseWorkflow(task, { forBoard, settings }));
}

function bare(heading: Heading): Heading {
  const { whole, head, children } = heading;
  const listed = children.slice(0, MOST_LISTED).map(bare);
  const detail =
    listed.length < children.length
      ? `the first ${MOST_LISTED} of ${children.length}`
      : heading.detail;
  return { ...heading, detail, whole: spanOf(whole), head: spanOf(head), children: listed };
}

export const analysis = {
  planEdit,
  importTaskList,
  tagsOf,
  inspectBoard,
  loadBoardRules,

  /** Of very many, those that hold what is typed so far. */
  completionsAt(
    { text, forBoard }: Source,
    offset: number,
    json: boolean,
  ): { completions: CompletionOption[]; isIncomplete: boolean } {
    const all = completionsAt(text, offset, json, forBoard);
    if (all.length <= MOST_LISTED) return { completions: all, isIncomplete: false };
    const typed = fold(text.slice(all[0]?.start, offset).replace(/^["']/, ''));
    const completions = all.filter(({ label }) => fold(label).includes(typed));
    return { completions: completions.slice(0, MOST_LISTED), isIncomplete: true };
  },

  /** What can be told at once after a key. */
  async checkText(source: Source): Promise<Diagnostic[]> {
    return recheck(source) ?? (await parse(source)).diagnostics;
  },

  /** A saved file is read as a run would read it, so that a wrong encoding shows. */
  async checkFile(
    source: Source,
    isSaved: boolean,
    repository: Repository | null,
  ): Promise<Findings> {
    const { file, text, forBoard } = source;
    const keyOf = ({ line, column, message }: Diagnostic): string => `${line}:${column}:${message}`;
    const { settings, ...parsed } = await parse(source);
    const known = new Set(parsed.diagnostics.map(keyOf));
    const options = { text: isSaved ? undefined : text, forBoard, parsed };
    const { diagnostics } = await loadWorkflow(file, repository, options);
    return {
      ofText: diagnostics.filter((each) => known.has(keyOf(each))),
      surroundings: {
        settings,
        diagnostics: diagnostics.filter((each) => !known.has(keyOf(each))),
      },
    };
  },

  async checkClosedFile(file: string): Promise<Findings> {
    return { ofText: (await loadWorkflow(file, null)).diagnostics };
  },

  async load(
    file: string,
    forBoard: boolean,
  ): Promise<{ workflow: Workflow | null; diagnostics: Diagnostic[] }> {
    const { workflow, diagnostics } = await (forBoard
      ? loadBoardSettings(file)
      : loadWorkflow(file, null));
    return { workflow, diagnostics };
  },

  /** As written, even while the file has errors. */
  async boardDefaults(file: string): Promise<unknown> {
    return (await loadBoardSettings(file)).written?.reading.fields?.get('defaults')?.value;
  },

  /** Those whose settings are valid, as tasks of a workflow. */
  async boardTasks(file: string, tasks: BoardTask[]): Promise<WorkflowTask[]> {
    const all = [...(await readOwnSettings(file, tasks)).values()];
    return all.flatMap((own) => ('task' in own ? { ...own.task, title: `#${own.task.id}` } : []));
  },

  async summarize(
    file: string,
  ): Promise<{ tasks: { id: string; title: string }[]; errors: number }> {
    const { workflow, diagnostics } = await loadWorkflow(file, null);
    const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
    return { tasks: workflow?.tasks.map(({ id, title }) => ({ id, title })) ?? [], errors };
  },

  async graph(
    source: Source,
  ): Promise<{ partial: PartialWorkflow | null; diagnostics: Diagnostic[] }> {
    const { partial, diagnostics, settings } = await parse(source);
    return { partial: partial && { ...partial, inherited: settings.inherited }, diagnostics };
  },

  /** Each is tried against what the Problems view would then show. */
  async quickFixes(
    { file, text, forBoard }: Source,
    diagnostic: Diagnostic,
    { json, repository }: { json: boolean; repository: Repository | null },
  ): Promise<QuickFix[]> {
    const check = (fixed: string): Promise<LoadedWorkflow> =>
      loadWorkflow(file, repository, { text: fixed, forBoard });
    return quickFixesFor(diagnostic, { ...(await check(text)), text, json }, check);
  },

  /** Null while the text is broken, and empty if it has more than `most`. */
  async taskStarts(source: Source, most: number): Promise<{ id: string; start: number }[] | null> {
    const tasks = (await parse(source)).written?.tasks;
    if (!tasks) return null;
    return tasks.length > most
      ? []
      : tasks.map(({ id, reading }) => ({ id, start: reading.node.start }));
  },

  async outline(source: Source): Promise<Heading[]> {
    const { written } = await parse(source);
    return written ? outlineOf(written).map(bare) : [];
  },

  async taskAt(source: Source, offset: number): Promise<NamedTask | null> {
    const { written } = await parse(source);
    const named = written && idAt(written, offset);
    if (!named) return null;
    const { id, idNode } = named.task;
    const references = referencesTo(written, id).map(spanOf);
    return { id, span: spanOf(named.span), definition: spanOf(idNode), references };
  },

  async explainAt(source: Source, offset: number): Promise<Explanation | null> {
    const { written } = await parse(source);
    const explanation = written && explainAt(written, offset);
    return explanation && { ...explanation, span: spanOf(explanation.span) };
  },
};
