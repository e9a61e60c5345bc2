import * as vscode from 'vscode';
import { command } from '../commands/register';
import type { WorkspaceRuns } from '../workspace-runs';
import { analyzer } from './analyzer';
import { ALL_FILES, WORKFLOW_FILES } from './documents';
import type { Problems } from './problems';
import {
  prepareRename,
  provideCodeLenses,
  provideCompletionItems,
  provideDefinition,
  provideDocumentSymbols,
  provideHover,
  provideReferences,
  provideRenameEdits,
} from './providers';
import { QuickFixes } from './quick-fixes';

/** Help with writing workflows as text. */
export function registerLanguage(runs: WorkspaceRuns, problems: Problems): vscode.Disposable {
  const { languages } = vscode;
  return vscode.Disposable.from(
    analyzer,
    languages.registerCodeActionsProvider(ALL_FILES, new QuickFixes(problems), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    languages.registerCompletionItemProvider(ALL_FILES, { provideCompletionItems }, '[', '"'),
    languages.registerHoverProvider(ALL_FILES, { provideHover }),
    languages.registerDefinitionProvider(WORKFLOW_FILES, { provideDefinition }),
    languages.registerReferenceProvider(WORKFLOW_FILES, { provideReferences }),
    languages.registerRenameProvider(WORKFLOW_FILES, { prepareRename, provideRenameEdits }),
    languages.registerDocumentSymbolProvider(
      WORKFLOW_FILES,
      { provideDocumentSymbols },
      { label: 'Plait' },
    ),
    languages.registerCodeLensProvider(WORKFLOW_FILES, { provideCodeLenses }),
    command('newWorkflow', async () => (await import('./new-workflow')).newWorkflow(runs)),
  );
}
