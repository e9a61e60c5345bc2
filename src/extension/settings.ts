import * as vscode from 'vscode';
import { currentEnvironment } from '../common/environment';
import type { Caller } from '../protocol/requests';
import { AGENT_NAMES } from '../workflow/model';

/** The editor sets these for its extension host. They would change what a task's programs do. */
const EXTENSION_HOST_VARIABLE = /^(ELECTRON_|VSCODE_)/;

/** What the runner needs to know of this window: its environment and its settings. */
export function windowSetup(scope?: vscode.Uri): Omit<Caller, 'checkout'> {
  const settings = vscode.workspace.getConfiguration('plait', scope);
  const variables = Object.entries(currentEnvironment());
  const paths = AGENT_NAMES.map((name) => [name, settings.get(`${name}.path`, '').trim()] as const);
  return {
    env: Object.fromEntries(variables.filter(([name]) => !EXTENSION_HOST_VARIABLE.test(name))),
    defaultAgent: AGENT_NAMES.find((name) => name === settings.get('defaultAgent')),
    executables: Object.fromEntries(paths.filter(([, path]) => path !== '')),
  };
}
