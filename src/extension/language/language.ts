import * as vscode from 'vscode';
import { command } from '../commands/register';
import type { WorkspaceRuns } from '../workspace-runs';
import { ALL_FILES, WORKFLOW_FILES } from './documents';
import type { Problems } from './problems';
import { QuickFixes } from './quick-fixes';

/** On first use, because the parser takes longer to load than the rest of the extension. */
const load = (): Promise<typeof import('./providers')> => import('./providers');

/** Help with writing workflows as text. */
export function registerLanguage(runs: WorkspaceRuns, problems: Problems): vscode.Disposable {
  const { languages } = vscode;
  return vscode.Disposable.from(
    languages.registerCodeActionsProvider(ALL_FILES, new QuickFixes(runs, problems), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    languages.registerCompletionItemProvider(
      ALL_FILES,
      {
        provideCompletionItems: async (document, at) =>
          (await load()).provideCompletionItems(document, at),
      },
      '[',
      '"',
    ),
    languages.registerHoverProvider(ALL_FILES, {
      provideHover: async (document, at) => (await load()).provideHover(document, at),
    }),
    languages.registerDefinitionProvider(WORKFLOW_FILES, {
      provideDefinition: async (document, at) => (await load()).provideDefinition(document, at),
    }),
    languages.registerReferenceProvider(WORKFLOW_FILES, {
      provideReferences: async (document, at, context) =>
        (await load()).provideReferences(document, at, context),
    }),
    languages.registerRenameProvider(WORKFLOW_FILES, {
      prepareRename: async (document, at) => (await load()).prepareRename(document, at),
      provideRenameEdits: async (document, at, typed) =>
        (await load()).provideRenameEdits(document, at, typed),
    }),
    languages.registerDocumentSymbolProvider(
      WORKFLOW_FILES,
      {
        provideDocumentSymbols: async (document) => (await load()).provideDocumentSymbols(document),
      },
      { label: 'Plait' },
    ),
    languages.registerCodeLensProvider(WORKFLOW_FILES, {
      provideCodeLenses: async (document) => (await load()).provideCodeLenses(document),
    }),
    command('newWorkflow', async () => (await import('./new-workflow')).newWorkflow(runs)),
  );
}
