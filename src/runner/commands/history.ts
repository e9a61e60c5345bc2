import type { ConversationEntry } from '../../agents/agent';
import { findAgent } from '../../agents/registry';
import type { AgentSession } from '../../engine/attempt';
import { historyOf } from '../../engine/history';
import { sessionsOf, taskOf, type Task } from '../../engine/model';
import type { RunHistory } from '../../protocol/history';
import type { Params } from '../../protocol/requests';
import type { TaskStatus } from '../../protocol/status';
import { nameOf } from '../../protocol/status-text';
import { readLogText } from '../../terminal/log/log-file';
import { RunController } from '../controller';
import type { Runs } from '../runs';
import { unknownTask } from './admission';
import { namedIn } from './subject';

// What has happened, for the morning after.

/** Oldest first. With `task`, only the runs that have it. */
export async function fullHistory(
  runs: Runs,
  { workflow, task }: Params<'fullHistory'>,
): Promise<RunHistory[]> {
  const views = runs.history(workflow).toReversed();
  const statuses = await runs.statusesOf(views);
  const all = views.map(({ run, status }, at) => historyOf(run, statuses[at] ?? status, task));
  if (task === undefined) return all;
  const found = all.filter(({ tasks }) => tasks.length > 0);
  if (found.length === 0)
    throw unknownTask(
      workflow,
      views.flatMap(({ run }) => run.order.file),
      task,
    );
  return found;
}

/** A task's conversations and its terminal. With candidates or items, theirs come first. */
export async function readLog(runs: Runs, request: Params<'log'>): Promise<string> {
  const view = runs.view(request.workflow, request.runNumber);
  const textOf = async ({ id }: TaskStatus): Promise<string> => {
    const terminal = view instanceof RunController ? view.openTerminal(id) : null;
    const screen = await (terminal?.text() ?? readLogText(view.folder.logFile(id)));
    const conversations = await conversationsOf(taskOf(view.run, id));
    return conversations.length > 0
      ? [...conversations, section('Terminal', screen)].join('\n')
      : screen;
  };
  const task = namedIn(view.status, request);
  const parts = (task.items ?? [task]).flatMap((it) => [...(it.candidates ?? []), it]);
  if (parts.length === 1 && !task.items) return textOf(task);
  const texts: string[] = [];
  for (const part of parts) {
    const text = await textOf(part);
    if (text.trim() !== '') texts.push(section(nameOf(part), text));
  }
  return texts.join('\n');
}

function section(heading: string, text: string): string {
  return `── ${heading} ──\n${text.trimEnd()}\n`;
}

/** A full-screen program leaves only its last screen in the terminal, so these come from its own records. */
async function conversationsOf(task: Task): Promise<string[]> {
  const sessions = sessionsOf(task).sort((a, b) => a.startedAt - b.startedAt);
  const seen = new Set<string>();
  const conversations: string[] = [];
  for (const session of sessions) {
    const agent = session.agent && findAgent(session.agent);
    // A session that was resumed has one record for all its launches.
    for (const record of session.records.filter((it) => !seen.has(it))) {
      seen.add(record);
      if (!agent) continue;
      const entries = await agent.readConversation(record);
      const text =
        entries.length > 0
          ? entries.map(entryText).join('\n\n')
          : `${agent.label} no longer has its record, ${record}.`;
      conversations.push(section(`${agent.label}, ${describe(session, task)}`, text));
    }
  }
  return conversations;
}

function describe(session: AgentSession, { attempts }: Task): string {
  const attempt = attempts.find(({ sessions }) => sessions.includes(session));
  const role =
    session.question !== null
      ? 'reviewing'
      : attempt
        ? `attempt ${attempt.id}`
        : 'resolving a conflict';
  return `${role}, session ${session.id ?? ''}`;
}

const SPEAKERS: Record<ConversationEntry['kind'], string> = {
  user: 'User',
  agent: 'Agent',
  call: 'Tool call',
  result: 'Result',
  error: 'Error',
};

function entryText({ kind, text }: ConversationEntry): string {
  return `${SPEAKERS[kind]}: ${text.trim().replaceAll('\n', '\n  ')}`;
}
