import * as vscode from 'vscode';
import type { LoadedWorkflow } from '../../project/load';
import type { QuickFix } from '../../workflow/assist/quick-fix';
import type { Diagnostic } from '../../workflow/model';
import type { WorkspaceRuns } from '../workspace-runs';
import { BOARD_SETTINGS, editOf, isJson, markerOf } from './documents';
import type { Problems } from './problems';

/**
 * Trying a fix reads the whole text again. In a longer one that would hold up typing, so it waits
 * until someone asks, rather than for the cursor to pass a problem.
 */
const LONGEST_TRIED_UNASKED = 30_000;
/** Of those in a selection. */
const MAX_PROBLEMS = 10;

export class QuickFixes implements vscode.CodeActionProvider {
  readonly #runs: WorkspaceRuns;
  readonly #problems: Problems;
  /** For as long as the text and the findings about it stay the same. */
  readonly #tried = new WeakMap<Diagnostic, { version: number; fixes: QuickFix[] }>();

  constructor(runs: WorkspaceRuns, problems: Problems) {
    this.#runs = runs;
    this.#problems = problems;
  }

  async provideCodeActions(
    document: vscode.TextDocument,
    selection: vscode.Range,
    { triggerKind }: vscode.CodeActionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.CodeAction[]> {
    const { version } = document;
    const text = document.getText();
    const isAsked = triggerKind === vscode.CodeActionTriggerKind.Invoke;
    if (!isAsked && text.length > LONGEST_TRIED_UNASKED) return [];
    // Someone who asks for a fix does not wait for typing to pause.
    const found = isAsked
      ? await this.#problems.checkNow(document)
      : this.#problems.foundIn(document);
    const selected = (found ?? [])
      .filter(({ code, fix, possibleFixes }) => fix ?? possibleFixes ?? code === 'syntax')
      .filter((diagnostic) => markerOf(diagnostic).range.intersection(selection))
      .slice(0, MAX_PROBLEMS);

    const { quickFixesFor } = await import('../../workflow/assist/quick-fix');
    const check = (fixed: string): Promise<LoadedWorkflow> => this.#check(document, fixed);
    const actions: vscode.CodeAction[] = [];
    let before: LoadedWorkflow | undefined;
    for (const diagnostic of selected) {
      let tried = this.#tried.get(diagnostic);
      if (tried?.version !== version) {
        before ??= await check(text);
        const checked = { ...before, text, json: isJson(document) };
        tried = { version, fixes: await quickFixesFor(diagnostic, checked, check) };
        this.#tried.set(diagnostic, tried);
      }
      if (token.isCancellationRequested || document.version !== version) return [];
      actions.push(...tried.fixes.map((fix) => actionOf(fix, diagnostic, document)));
    }
    return actions;
  }

  /** What the Problems view would show if the document had this text. */
  async #check(document: vscode.TextDocument, text: string): Promise<LoadedWorkflow> {
    const { loadWorkflow } = await import('../../project/load');
    const { uri } = document;
    const project = this.#runs.workflowAt(uri)?.project;
    const repository = (await project?.repository().catch(() => null)) ?? null;
    const forBoard = vscode.languages.match(BOARD_SETTINGS, document) > 0;
    return loadWorkflow(uri.fsPath, repository, { text, forBoard });
  }
}

function actionOf(
  { title, splices, preferred }: QuickFix,
  diagnostic: Diagnostic,
  document: vscode.TextDocument,
): vscode.CodeAction {
  const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
  action.edit = editOf(document, splices);
  action.diagnostics = [markerOf(diagnostic)];
  action.isPreferred = preferred;
  return action;
}
