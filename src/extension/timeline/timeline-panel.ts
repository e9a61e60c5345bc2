import * as vscode from 'vscode';
import { currentRunOf, keyOf, type RunTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { reportingFailure } from '../messages';
import type { WorkspaceRuns } from '../workspace-runs';
import { layOutTimeline, timelinePage } from './timeline';

/** One panel for each run, which follows it for as long as it changes. */
export function registerTimeline(runs: WorkspaceRuns, extensionUri: vscode.Uri): vscode.Disposable {
  const media = vscode.Uri.joinPath(extensionUri, 'media');
  const panels = new Map<string, { panel: vscode.WebviewPanel; target: RunTarget }>();

  const draw = async (target: RunTarget): Promise<void> => {
    const { workflow, run } = target;
    const request = { workflow: workflow.name, runNumber: run.runNumber };
    const spans = await workflow.project.request('timeline', request);
    const webview = panels.get(keyOf(target))?.panel.webview;
    if (!webview) return;
    const href = webview.asWebviewUri(vscode.Uri.joinPath(media, 'timeline.css')).toString();
    const timeline = layOutTimeline(run, spans, Date.now());
    webview.html = timelinePage(run, timeline, { href, source: webview.cspSource });
  };

  const show = ({ workflow, run }: RunTarget): Promise<void> => {
    const target = { workflow, run };
    const key = keyOf(target);
    panels.get(key)?.panel.dispose();
    const panel = vscode.window.createWebviewPanel(
      'plait.timeline',
      `Timeline: ${workflow.name}, run ${run.runNumber}`,
      vscode.ViewColumn.Active,
      { localResourceRoots: [media] },
    );
    panels.set(key, { panel, target });
    panel.onDidDispose(() => panels.delete(key));
    return draw(target);
  };

  const follow = (): void => {
    for (const { target } of panels.values()) {
      const run = currentRunOf(target.workflow);
      const changed = run !== target.run && run?.runNumber === target.run.runNumber;
      if (!changed || !target.workflow.project.currentRunner) continue;
      target.run = run;
      void reportingFailure(() => draw(target));
    }
  };

  return vscode.Disposable.from(
    new TargetCommands(runs).onRun('showTimeline', show),
    runs.onDidChangeAnything(follow),
  );
}
