// Runs inside the extension host. `api.test.ts` makes its repository and reads its results.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';

const extension = vscode.extensions.getExtension('plait.plait')!;
const folder = vscode.workspace.workspaceFolders![0]!.uri;
const fileOf = (name: string) => vscode.Uri.joinPath(folder, '.plait', 'workflows', `${name}.yaml`);

const plait = (command: string, workflow: string, task?: string) =>
  vscode.commands.executeCommand(`plait.${command}`, { uri: fileOf(workflow).toString(), task });

function statusOf(workflow: string) {
  const args = [join(extension.extensionPath, 'dist', 'cli.js'), 'status', workflow, '--json'];
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  return JSON.parse(execFileSync(process.execPath, args, { cwd: folder.fsPath, env }).toString());
}

async function until(condition: () => unknown) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    assert.ok(
      Date.now() < deadline,
      `Timed out: ${String(condition)}, with terminals: ${vscode.window.terminals.map(({ name }) => name).join(', ')}`,
    );
    await delay(100);
  }
}

/** The runner answers this after it has sent the window all that happened before. */
const catchUp = () => vscode.commands.executeCommand('plait.refresh');

async function untilShown(command: string, workflow: string, task: string, text: RegExp) {
  await catchUp();
  await plait(command, workflow, task);
  await until(() =>
    vscode.window.visibleTextEditors.some(({ document }) => text.test(document.getText())),
  );
}

async function exitCodeOf(name: string) {
  const tasks = await vscode.tasks.fetchTasks({ type: 'plait' });
  const task = tasks.find((each) => each.name === name);
  assert.ok(task, `${name} is not among ${tasks.map((each) => each.name).join(', ')}`);
  const ended = new Promise((resolve) =>
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      if (execution.task.name === name) resolve(exitCode);
    }),
  );
  await vscode.tasks.executeTask(task);
  return ended;
}

const cases = {
  async 'registers every command that it declares or puts in a menu'() {
    const { commands, menus, keybindings } = extension.packageJSON.contributes;
    const registered = await vscode.commands.getCommands();
    const named = [commands, keybindings, ...Object.values<unknown[]>(menus)].flat();
    const missing = named.filter(({ command }) => command && !registered.includes(command));
    assert.deepEqual(missing, []);
  },

  async 'saves the file, then runs one task with its upstream only'() {
    const document = await vscode.workspace.openTextDocument(fileOf('chain'));
    const edit = new vscode.WorkspaceEdit();
    const added = '  - { id: unsaved, dependencies: [a], run: cp a.txt c.txt }\n';
    edit.insert(document.uri, new vscode.Position(document.lineCount, 0), added);
    await vscode.workspace.applyEdit(edit);
    await plait('runTask', 'chain', 'unsaved');
    await until(() => statusOf('chain').state === 'partial');
    const states = statusOf('chain').tasks.map(({ id, state }) => `${id} ${state}`);
    assert.deepEqual(states, ['a accepted', 'b waiting', 'unsaved accepted']);
  },

  async "shows a finished task's output"() {
    await untilShown('openTerminal', 'chain', 'a', /^made a$/m);
  },

  async 'gives a live task a terminal that takes input and shows its state'() {
    await plait('runWorkflow', 'ask');
    const named = (name: string) => vscode.window.terminals.find((each) => each.name === name);
    await until(() => vscode.window.terminals.some(({ name }) => name.includes('listen')));
    await plait('openTerminal', 'ask', 'listen');
    await until(() => named('▶ listen · running · ask'));
    const terminal = named('▶ listen · running · ask')!;
    // It takes input once it has opened, and the runner has attached it.
    await terminal.processId;
    await catchUp();
    terminal.sendText('hello');
    await until(() => named('✓ listen · accepted · ask'));
    await untilShown('showOutput', 'ask', 'listen', /heard hello/);
  },

  async "ends a detected task with the command line's exit code"() {
    const codes = [];
    for (const name of ['chain', 'failing', 'broken']) codes.push(await exitCodeOf(name));
    assert.deepEqual(codes, [0, 1, 2]);
  },

  async 'keeps a detected task waiting through a review'() {
    const code = exitCodeOf('gated');
    await until(() => existsSync(join(folder.fsPath, '.git', 'plait', 'runs', 'gated')));
    await until(() => statusOf('gated').state === 'needs-input');
    await catchUp();
    await plait('accept', 'gated', 'a');
    assert.equal(await code, 0);
  },
};

export async function run() {
  await extension.activate();
  const results: Record<string, string> = {};
  for (const [name, check] of Object.entries(cases)) {
    results[name] = await check().then(
      () => 'passed',
      (error: unknown) => String(error),
    );
    console.log(`${name}: ${results[name]}`);
  }
  writeFileSync(join(folder.fsPath, '..', 'results.json'), JSON.stringify(results));
}
