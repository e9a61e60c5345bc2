import * as vscode from 'vscode';
import { count, listed } from '../../common/words';
import type { Params } from '../../protocol/requests';
import type { UpstreamPolicy } from '../../workflow/model';
import { answered, confirm } from '../messages';
import { oneLine, plainText } from '../wording';
import { taskName, type TaskTarget } from './target';
import {
  CHOOSE_POLICY,
  hasAgentWork,
  laterAgentWork,
  pickPolicy,
  laterTasksText,
} from './upstream-policy';

// What a person is asked before a task is revised or redone.

const SHOWN_REVISIONS = 5;

interface Revision {
  text: string;
  onUpstreamChange?: UpstreamPolicy;
}

export async function askForRevision(target: TaskTarget, comments: number): Promise<Revision> {
  const later = laterAgentWork(target);
  const sent =
    comments > 0
      ? `Your ${count(comments, 'comment')} on the diff will be sent to the task's session.`
      : "This is sent to the task's session, which goes on from its work.";
  const policyButton = { iconPath: new vscode.ThemeIcon('gear'), tooltip: CHOOSE_POLICY };
  const revision: Revision = { text: '' };
  for (;;) {
    const { text, isAccepted } = await askForText({
      title: plainText(`Revise ${taskName(target)}`),
      prompt: plainText(`${sent} ${laterTasksText(later, revision.onUpstreamChange)}`.trim()),
      placeholder: comments > 0 ? 'Anything to add? (optional)' : 'What should change?',
      value: revision.text,
      buttons: later.length > 0 ? [policyButton] : [],
      ifEmpty: comments > 0 ? undefined : 'Say what should change.',
    });
    revision.text = text;
    if (isAccepted) return revision;
    revision.onUpstreamChange = await pickPolicy(later, revision.onUpstreamChange);
  }
}

type TextQuestion = Pick<vscode.InputBox, 'title' | 'prompt' | 'placeholder' | 'value' | 'buttons'>;

/** Unlike `showInputBox`, it has buttons. Pressing one ends it too, with the text so far. */
function askForText({
  ifEmpty,
  ...look
}: TextQuestion & { ifEmpty: string | undefined }): Promise<{ text: string; isAccepted: boolean }> {
  const box = Object.assign(vscode.window.createInputBox(), look, { ignoreFocusOut: true });
  box.valueSelection = [look.value.length, look.value.length];
  const answer = new Promise<{ text: string; isAccepted: boolean } | undefined>((resolve) => {
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(() => {
      if (ifEmpty && !box.value.trim()) box.validationMessage = ifEmpty;
      else resolve({ text: box.value, isAccepted: true });
    });
    box.onDidTriggerButton(() => resolve({ text: box.value, isAccepted: false }));
    box.onDidHide(() => resolve(undefined));
  });
  box.show();
  return answered(answer.finally(() => box.dispose()));
}

/** What becomes of the work of a task that is redone or skipped. */
export function givenUpText({ run }: TaskTarget): string {
  return run.executionMode === 'shared-workspace'
    ? 'What it changed in your checkout stays.'
    : 'Its work so far is kept as a snapshot.';
}

type RedoOptions = Pick<Params<'redo'>, 'keepResolutions' | 'message' | 'onUpstreamChange'>;

const [KEEP_RESOLUTION, RESOLVE_AGAIN] = ['Keep the Resolution', 'Resolve Again'];
const ADD_NOTE = 'Add a Note...';

/** Asks only if there is something to lose or to choose. A note or a policy leads back to the question. */
export async function askHowToRedo(
  target: TaskTarget,
  options: RedoOptions = {},
): Promise<RedoOptions> {
  const { agent, commit, live, revisions, resolvedConflicts } = target.task;
  const hadConflict = resolvedConflicts.length > 0;
  const later = laterAgentWork(target);
  const hasWork = commit !== null || live || hasAgentWork(target.task) || revisions.length > 0;
  if (!hasWork && !hadConflict && later.length === 0) return { keepResolutions: true };
  const paragraphs = [
    `It starts afresh. ${givenUpText(target)}`,
    revisions.length > 0 && droppedText(revisions),
    options.message && `Its new session also gets your note: ${oneLine(options.message)}`,
    hadConflict &&
      `That baseline had a conflict in ${listed(resolvedConflicts)}. Resolving it again affects every task that shares it.`,
    laterTasksText(later, options.onUpstreamChange),
  ];
  const answer = await confirm(
    `Redo ${taskName(target)}?`,
    paragraphs.filter(Boolean).join('\n\n'),
    ...(hadConflict ? [KEEP_RESOLUTION, RESOLVE_AGAIN] : ['Redo']),
    ...(agent ? [ADD_NOTE] : []),
    ...(later.length > 0 ? [CHOOSE_POLICY] : []),
  );
  if (answer === ADD_NOTE) {
    return askHowToRedo(target, { ...options, message: await askForNote(target, options.message) });
  }
  if (answer === CHOOSE_POLICY) {
    const onUpstreamChange = await pickPolicy(later, options.onUpstreamChange);
    return askHowToRedo(target, { ...options, onUpstreamChange });
  }
  return { ...options, keepResolutions: answer !== RESOLVE_AGAIN };
}

function droppedText(revisions: string[]): string {
  const lines = revisions.slice(0, SHOWN_REVISIONS).map((text) => `• ${oneLine(text)}`);
  const more = revisions.length - lines.length;
  const heading = `It drops ${count(revisions.length, 'revision')} that you sent:`;
  return [heading, ...lines, ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}

async function askForNote(target: TaskTarget, value?: string): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: plainText(`Redo ${taskName(target)}`),
    prompt: 'The new session gets this after its prompt.',
    placeHolder: 'What should it do differently?',
    value,
    ignoreFocusOut: true,
  });
  return (typed ?? value)?.trim() || undefined;
}
