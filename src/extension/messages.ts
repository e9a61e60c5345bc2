import * as vscode from 'vscode';
import { explain, Problem } from '../common/problem';
import { commandsIn, plainText } from './wording';

/** The "Plait" channel of the Output view. */
export const log = vscode.window.createOutputChannel('Plait', { log: true });

/** Buttons by their label. */
type Buttons = Record<string, () => unknown>;

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** A button that runs a command. */
export function runsCommand(command: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, ...args);
}

const REMEDIES: Record<string, Buttons> = {
  untrusted: { 'Manage Workspace Trust': runsCommand('workbench.trust.manage') },
  'invalid-workflow': { 'Show Problems': runsCommand('workbench.actions.view.problems') },
  'agent-missing': { 'Open Settings': runsCommand('workbench.action.openSettings', 'plait path') },
  'no-repository': { 'Initialize Repository': runsCommand('git.init') },
  'no-commit': { 'Open Source Control': runsCommand('workbench.view.scm') },
};

/** The text of a notification is hard to select, and `plainText` may have changed it. */
function copyButtons(remedy: string): Buttons {
  const commands = commandsIn(remedy);
  const copy = async (): Promise<void> => {
    const items = commands.map((command) => ({ command, label: plainText(command) }));
    const only = items.length === 1 ? items[0] : undefined;
    const { command } = only ?? (await answered(vscode.window.showQuickPick(items)));
    await vscode.env.clipboard.writeText(command);
  };
  return commands.length > 0 ? { 'Copy Command': copy } : {};
}

/** Resolves when the person answers or closes it, which may be never. */
export async function notify(
  level: keyof typeof SHOW,
  text: string,
  buttons: Buttons = {},
): Promise<void> {
  const choice = await SHOW[level]<string>(plainText(text), ...Object.keys(buttons));
  if (choice) await reportingFailure(() => buttons[choice]?.());
}

/**
 * A notification that goes when `until` aborts. Only one of progress can be withdrawn, and its one
 * button is Cancel, which VS Code labels with `cancellable` if that is a text.
 */
export async function notifyUntil(
  until: AbortSignal,
  text: string,
  button: { label: string; act: () => unknown },
): Promise<void> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: plainText(text),
    cancellable: button.label as unknown as boolean,
  };
  const isPressed = await vscode.window.withProgress(options, (progress, pressed) => {
    // An empty bar, instead of one that moves.
    progress.report({ increment: 0 });
    return new Promise<boolean>((resolve) => {
      pressed.onCancellationRequested(() => resolve(true));
      until.addEventListener('abort', () => resolve(false));
    });
  });
  if (isPressed) await reportingFailure(button.act);
}

/** Shows whatever `work` throws, with its cause and remedy. A cancellation is no failure. */
export async function reportingFailure(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof vscode.CancellationError) return;
    const expected = error instanceof Problem;
    log.error(!expected && error instanceof Error ? error : explain(error));
    const buttons = expected
      ? (REMEDIES[error.code] ?? copyButtons(error.remedy))
      : { 'Show Log': () => log.show() };
    void notify('error', explain(error), buttons);
  }
}

/** The person's answer to a dialog or picker. Dismissing it cancels the command. */
export async function answered<T>(question: Thenable<T | undefined>): Promise<T> {
  const answer = await question;
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

export function confirm<T extends string>(
  question: string,
  detail: string,
  ...choices: T[]
): Promise<T> {
  return answered(vscode.window.showWarningMessage(question, { modal: true, detail }, ...choices));
}

export async function withProgress<T>(title: string, work: () => Promise<T>): Promise<T> {
  const location = vscode.ProgressLocation.Window;
  return vscode.window.withProgress({ location, title: plainText(title) }, work);
}
