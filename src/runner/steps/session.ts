import type { SessionEnd, SessionUpdate, ToolServer } from '../../agents/agent';
import { NO_USAGE, usageSince } from '../../common/usage';
import type { Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import type { AgentChoice } from '../../workflow/model';
import { CheckoutEdits } from './checkout-edits';
import type { StepContext } from './context';

interface SessionOrder {
  agent: AgentChoice;
  /** Names the session's private folder. */
  name: string;
  prompt: string | null;
  resume: string | null;
  /** The commits, trees and refs that the prompt names. */
  revisions?: string[];
  toolServers: ToolServer[];
  statusNote: boolean;
  /** Set if it only looks at results. */
  question?: { key: string; verdicts: readonly string[] };
  /** A folder in the workspace, from its top. */
  cwd?: string;
  /** The session has taken the prompt, and can be resumed by this id. */
  opened?(id: string): void;
}

/** Runs an agent in the task's terminal until its session ends, and reports what it does. */
export async function runSession(
  context: StepContext,
  workspace: Workspace,
  order: SessionOrder,
): Promise<SessionEnd> {
  const { agent, prompt, resume, toolServers, statusNote, question } = order;
  let recorded = NO_USAGE;
  const edits = new CheckoutEdits(context, workspace.path);
  const onUpdate = (update: SessionUpdate): void => {
    if (update.kind === 'session') {
      const { id, record } = update;
      context.report({
        type: 'session-opened',
        id,
        cwd: workspace.path,
        ...(record && { record }),
      });
      if (id !== null) order.opened?.(id);
    } else if (update.kind === 'edited') {
      edits.add(update.files);
    } else if (update.kind === 'doing') {
      context.showDoing(update.text);
    } else if (update.kind === 'notice') {
      context.show({ attention: update.attention, note: update.note });
    } else {
      const usage = usageSince(recorded, update.usage);
      context.report({ type: 'session-progressed', lastMessage: update.lastMessage, usage });
      recorded = update.usage;
    }
  };
  const [executable, folder] = [context.executable(agent.agent), context.sessionFolder(order.name)];
  const launch = { agent, executable, folder, prompt, resume, toolServers, statusNote, onUpdate };
  const task = {
    taskEnv: context.taskEnv(),
    checkout: context.checkout(),
    cwd: order.cwd,
    revisions: order.revisions,
    ...context.supervision(),
  };
  context.report({ type: 'session-started', agent, ...(question && { question: question.key }) });
  const session = await workspace.startSession(
    { ...launch, ...task, verdicts: question?.verdicts },
    context,
  );
  context.attach(session);
  const end = await session.ended;

  edits.report();
  // In this order, a budget that is met only now finds no session to interrupt.
  context.report({ type: 'session-ended', limited: end.kind === 'limited' });
  onUpdate({ kind: 'progress', lastMessage: end.lastMessage, usage: end.usage });
  context.show({ attention: null });
  context.showDoing(null);
  return end;
}

/** Only `finished` is success. */
export function outcomeOf(end: SessionEnd, { agent }: AgentChoice): Outcome {
  switch (end.kind) {
    case 'finished':
      return { kind: 'finished', blocked: end.blocked ?? null };
    case 'limited':
      return { kind: 'limited', agent, resumeAt: end.resumeAt, message: end.message };
    case 'failed':
      return { kind: 'failed', reason: end.reason, message: end.message };
    case 'stopped':
    case 'unknown-session':
      return { kind: 'failed', reason: 'exit', message: 'The session ended before its work did.' };
  }
}
