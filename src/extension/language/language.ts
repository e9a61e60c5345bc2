import * as vscode from 'vscode';
import { command } from '../commands/register';
import type { WorkspaceRuns } from '../workspace-runs';
import { ALL_FILES, WORKFLOW_FILES } from './documents';
import type { Problems } from './problems';

/** On first use, because the parser takes longer to load than the rest of the extension. */
const load = {
  lenses: () => import('./lenses'),
  navigation: () => import('./navigation'),
  suggestions: () => import('./suggestions'),
};

/** Help with writing workflows as text. */
export function registerLanguage(runs: WorkspaceRuns, problems: Problems): vscode.Disposable {
  const { languages } = vscode;
  return vscode.Disposable.from(
    languages.registerCodeActionsProvider(ALL_FILES, problems, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    languages.registerCompletionItemProvider(
      ALL_FILES,
      {
        provideCompletionItems: async (document, at) =>
          (await load.suggestions()).provideCompletionItems(document, at),
      },
      '[',
      '"',
    ),
    languages.registerHoverProvider(ALL_FILES, {
      provideHover: async (document, at) => (await load.suggestions()).provideHover(document, at),
    }),
    languages.registerDefinitionProvider(WORKFLOW_FILES, {
      provideDefinition: async (document, at) =>
        (await load.navigation()).provideDefinition(document, at),
    }),
    languages.registerReferenceProvider(WORKFLOW_FILES, {
      provideReferences: async (document, at, context) =>
        (await load.navigation()).provideReferences(document, at, context),
    }),
    languages.registerRenameProvider(WORKFLOW_FILES, {
      prepareRename: async (document, at) => (await load.navigation()).prepareRename(document, at),
      provideRenameEdits: async (document, at, typed) =>
        (await load.navigation()).provideRenameEdits(document, at, typed),
    }),
    languages.registerDocumentSymbolProvider(
      WORKFLOW_FILES,
      {
        provideDocumentSymbols: async (document) =>
          (await load.navigation()).provideDocumentSymbols(document),
      },
      { label: 'Plait' },
    ),
    languages.registerCodeLensProvider(WORKFLOW_FILES, {
      provideCodeLenses: async (document) => (await load.lenses()).provideCodeLenses(document),
    }),
    command('newWorkflow', async () => (await import('./new-workflow')).newWorkflow(runs)),
  );
}
