import * as vscode from 'vscode';
import { command } from '../commands/target-commands';
import type { WorkspaceRuns } from '../workspace-runs';
import { ALL_FILES, WORKFLOW_FILES } from './documents';
import { provideCodeLenses } from './lenses';
import {
  provideDefinition,
  provideDocumentSymbols,
  provideReferences,
  renaming,
} from './navigation';
import { newWorkflow } from './new-workflow';
import type { Problems } from './problems';
import { provideCompletionItems, provideHover } from './suggestions';

/** Help with writing workflows as text. */
export function registerLanguage(runs: WorkspaceRuns, problems: Problems): vscode.Disposable {
  const { languages } = vscode;
  return vscode.Disposable.from(
    languages.registerCodeActionsProvider(ALL_FILES, problems, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    languages.registerCompletionItemProvider(ALL_FILES, { provideCompletionItems }, '[', '"'),
    languages.registerHoverProvider(ALL_FILES, { provideHover }),
    languages.registerDefinitionProvider(WORKFLOW_FILES, { provideDefinition }),
    languages.registerReferenceProvider(WORKFLOW_FILES, { provideReferences }),
    languages.registerRenameProvider(WORKFLOW_FILES, renaming),
    languages.registerDocumentSymbolProvider(
      WORKFLOW_FILES,
      { provideDocumentSymbols },
      { label: 'Plait' },
    ),
    languages.registerCodeLensProvider(WORKFLOW_FILES, { provideCodeLenses }),
    command('newWorkflow', () => newWorkflow(runs)),
  );
}
