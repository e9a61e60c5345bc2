import { join } from 'node:path';
import * as vscode from 'vscode';
import { currentEnvironment } from '../common/environment';
import { Problem } from '../common/problem';
import type { Caller } from '../protocol/requests';
import { BUILT_IN_NAMES } from '../workflow/model';

/** The editor sets these for its extension host. They would change what a task's programs do. */
const EXTENSION_HOST_VARIABLE = /^(ELECTRON_|VSCODE_)/;

/** What the runner needs to know of this window: its environment and its settings. */
export function windowSetup(scope?: vscode.Uri): Omit<Caller, 'checkout'> {
  const settings = vscode.workspace.getConfiguration('plait', scope);
  const variables = Object.entries(currentEnvironment());
  const paths = BUILT_IN_NAMES.map(
    (name) => [name, settings.get(`${name}.path`, '').trim()] as const,
  );
  return {
    env: Object.fromEntries(variables.filter(([name]) => !EXTENSION_HOST_VARIABLE.test(name))),
    defaultAgent: BUILT_IN_NAMES.find((name) => name === settings.get('defaultAgent')),
    executables: Object.fromEntries(paths.filter(([, path]) => path !== '')),
  };
}

/** The command line that ships beside this bundle. The editor's own executable runs it as Node. */
export const cli = {
  node: process.execPath,
  script: join(__dirname, 'cli.js'),
  env: { ELECTRON_RUN_AS_NODE: '1' },
};

/** Comes before anything that starts a process: even git runs what a repository configures. */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new Problem(
    'untrusted',
    'Plait runs nothing in a folder that is not trusted.',
    'Trust the folder if you trust its workflows and their commands.',
  );
}
