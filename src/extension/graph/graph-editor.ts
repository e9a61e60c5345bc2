import { basename } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { Problem } from '../../common/problem';
import type { GraphSetup, MenuAction } from '../../protocol/graph-messages';
import { openBoardSettings } from '../board/board-edits';
import { BoardTabs } from '../board/board-graph';
import { command, rowCommand } from '../commands/register';
import { targetRefSchema } from '../commands/target';
import { windowSetup } from '../environment';
import type { Problems } from '../language/problems';
import { answered } from '../messages';
import { hasSource } from '../projects/project';
import { activeResource, allTabs } from '../review/tabs';
import { plainText } from '../wording';
import { loadPage } from '../webview-page';
import type { WorkspaceRuns } from '../workspace-runs';
import { GraphPanel, type GraphSource, type SourceHost } from './graph-panel';

export const VIEW_TYPE = 'plait.graph';

/** By command, without the `plait.graph.` prefix. */
const MENU_ACTIONS: Record<string, MenuAction> = {
  addTask: 'add',
  rename: 'rename',
  duplicate: 'duplicate',
  remove: 'remove',
  addDependency: 'add-dependency',
  addDependent: 'add-dependent',
};

const manifestSchema = z.object({
  contributes: z.object({
    commands: z.array(
      z.object({ command: z.string(), title: z.string(), icon: z.optional(z.string()) }),
    ),
  }),
});

/** The graph editor, and the commands that lead to it and back to the text. */
export function registerGraphEditor(
  context: vscode.ExtensionContext,
  runs: WorkspaceRuns,
  problems: Problems,
): vscode.Disposable {
  const panels = new Map<GraphPanel, vscode.Uri>();

  const setupOf = (uri: vscode.Uri): GraphSetup => ({
    uri: uri.toString(),
    name: runs.workflowAt(uri)?.name ?? basename(uri.path),
    preferredAgent: windowSetup(uri).defaultAgent ?? null,
    commands: commandLabels(context.extension.packageJSON),
  });

  const fill = (
    tab: vscode.WebviewPanel,
    uri: vscode.Uri,
    sourceFor: (host: SourceHost) => GraphSource,
  ): void => {
    const panel = new GraphPanel(tab, uri, { runs, sourceFor, setup: () => setupOf(uri) });
    panels.set(panel, uri);
    tab.onDidDispose(() => {
      panels.delete(panel);
      panel.dispose();
    });
    loadPage(tab.webview, context.extensionUri, { bundle: 'main', title: 'Workflow graph' });
  };
  const provider: vscode.CustomTextEditorProvider = {
    resolveCustomTextEditor: async (document, tab) => {
      const { DocumentGraphSource } = await import('./document-source');
      fill(tab, document.uri, (host) => new DocumentGraphSource(document, problems, host));
    },
  };
  const boards = new BoardTabs(VIEW_TYPE, runs, fill);

  return vscode.Disposable.from(
    vscode.window.registerCustomEditorProvider(VIEW_TYPE, provider),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, boards),
    rowCommand('openGraph', async (argument) => {
      const uri = await fileMeantBy(argument, runs);
      const project = runs.projectWithBoard(uri.toString());
      const column = columnShowing(uri, vscode.TabInputCustom);
      if (project) boards.open(project);
      else await vscode.commands.executeCommand('vscode.openWith', uri, VIEW_TYPE, column);
      const task = targetRefSchema.safeParse(argument).data?.task;
      for (const [panel, shown] of panels) {
        if (task && shown.toString() === uri.toString())
          panel.tell({ type: 'select', tasks: [task] });
      }
    }),
    rowCommand('openText', async (argument) => {
      const uri = await fileMeantBy(argument, runs);
      const project = runs.projectWithBoard(uri.toString());
      if (project) return openBoardSettings(project);
      await vscode.window.showTextDocument(uri, {
        viewColumn: columnShowing(uri, vscode.TabInputText),
      });
    }),
    ...Object.entries(MENU_ACTIONS).map(([name, action]) =>
      command(`graph.${name}`, () => {
        [...panels.keys()].find((panel) => panel.active)?.perform(action);
      }),
    ),
  );
}

/** The file of a command's argument, else the active editor's workflow, else the person's choice. */
async function fileMeantBy(argument: unknown, runs: WorkspaceRuns): Promise<vscode.Uri> {
  if (argument instanceof vscode.Uri) return argument;
  const reference = targetRefSchema.safeParse(argument).data;
  if (reference) return vscode.Uri.parse(reference.uri);

  await runs.refresh();
  const active = activeResource();
  if (active && runs.workflowAt(active)) return active;
  const items = runs.workflows.filter(hasSource).map(({ name, project, uri }) => ({
    label: plainText(name),
    description: plainText(project.name),
    uri,
  }));
  const [first, second] = items;
  if (!first)
    throw new Problem(
      'no-workflow',
      'This window has no workflow file.',
      'Create one with "Plait: New Workflow".',
    );
  if (!second) return first.uri;
  return (await answered(vscode.window.showQuickPick(items, { placeHolder: 'Select a workflow' })))
    .uri;
}

/** The group that has the file open in this kind of editor, so that a side-by-side stays as it is. */
function columnShowing(
  uri: vscode.Uri,
  kind: typeof vscode.TabInputText | typeof vscode.TabInputCustom,
): vscode.ViewColumn | undefined {
  const open = allTabs().find(
    ({ input }) => input instanceof kind && input.uri.toString() === uri.toString(),
  );
  return open?.group.viewColumn;
}

function commandLabels(manifest: unknown): GraphSetup['commands'] {
  const { commands } = manifestSchema.parse(manifest).contributes;
  return Object.fromEntries(
    commands.map(({ command: id, title, icon = '$(circle-small)' }) => [
      id.slice('plait.'.length),
      { title, icon: icon.slice('$('.length, -1) },
    ]),
  );
}
