import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { vi } from 'vitest';
import { writeFiles } from '../../scripts/tools/new-repository';
import type { Workbench } from '../support/workbench';

/** Notes how late its timer comes, and how long after a change the number of diagnostics changes. */
const PROGRAM = `
const { appendFileSync } = require('node:fs');
const { languages, workspace } = require('vscode');
exports.activate = () => {
  const note = (kind, ms) =>
    appendFileSync(workspace.workspaceFolders[0].uri.fsPath + '/.git/' + kind, ms + '\\n');
  let change;
  workspace.onDidChangeTextDocument(({ document: { uri }, contentChanges }) => {
    if (uri.scheme !== 'file' || contentChanges.length === 0) return;
    change = { uri, at: performance.now(), count: languages.getDiagnostics(uri).length };
  });
  let last = performance.now();
  setInterval(() => {
    const now = performance.now();
    if (now - last > 10) note('pauses', now - last);
    if (change && languages.getDiagnostics(change.uri).length !== change.count) {
      note('checks', now - change.at);
      change = undefined;
    }
    last = performance.now();
  }, 2);
  note('started', 0);
};`;

/** Puts a second extension in Plait's extension host, to time what happens there. */
export async function watchHost(workbench: Workbench) {
  const folder = join(workbench.profile, 'extensions');
  const manifest = { publisher: 'bench', name: 'watch', version: '1.0.0', main: 'main.js' };
  const installed = JSON.parse(await readFile(join(folder, 'extensions.json'), 'utf8')) as object[];
  const location = { scheme: 'file', path: join(folder, 'watch') };
  installed.push({ identifier: { id: 'bench.watch' }, version: manifest.version, location });
  const start = { engines: { vscode: '^1.0.0' }, activationEvents: ['*'] };
  await writeFiles(folder, {
    'watch/package.json': JSON.stringify({ ...manifest, ...start }),
    'watch/main.js': PROGRAM,
    'extensions.json': JSON.stringify(installed),
  });
  await workbench.reload();
  await vi.waitFor(() => workbench.read('.git/started'), { timeout: 60_000 });

  /** The times of one kind that it notes during `work`. */
  return async (kind: 'pauses' | 'checks', work: () => Promise<void>) => {
    await workbench.write(`.git/${kind}`, '');
    await work();
    return (await workbench.read(`.git/${kind}`)).split('\n').filter(Boolean).map(Number);
  };
}
