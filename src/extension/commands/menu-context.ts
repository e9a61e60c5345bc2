import * as vscode from 'vscode';
import type { WorkspaceRuns } from '../workspace-runs';
import { activeTarget } from './active-target';
import { commandsFor, STATE_COMMANDS } from './applicable';
import { everyTarget } from './target-commands';

const values = new Map<string, string | boolean>();

/** Sets `plait.<key>` for the manifest's `when` clauses. */
export function setContext(key: string, value: string | boolean): void {
  if (values.get(key) === value) return;
  values.set(key, value);
  void vscode.commands.executeCommand('setContext', `plait.${key}`, value);
}

/**
 * Keeps the menus true. `plait.anywhere` lists the commands that apply to something, for the
 * palette; `plait.here` those that apply to the active editor, for its title bar.
 */
export function registerMenuContext(runs: WorkspaceRuns): vscode.Disposable {
  const updateHere = (): void => {
    const active = activeTarget(runs);
    setContext('here', active ? [active.shownAs, ...commandsFor(active)].join(' ') : '');
  };
  const updateAll = (): void => {
    const applying = new Set(everyTarget(runs).flatMap(commandsFor));
    setContext('anywhere', STATE_COMMANDS.filter((name) => applying.has(name)).join(' '));
    updateHere();
  };
  return vscode.Disposable.from(
    runs.onDidChangeAnything(updateAll),
    vscode.window.tabGroups.onDidChangeTabs(updateHere),
    vscode.window.tabGroups.onDidChangeTabGroups(updateHere),
  );
}
