import { rm } from 'node:fs/promises';
import type { SessionEnd, SessionUpdate } from '../../agents/agent';
import { locateAgent } from '../../agents/locate';
import { agentNotFound, agents } from '../../agents/registry';
import { NO_USAGE, usageSince } from '../../common/usage';
import type { Outcome } from '../../engine/outcomes';
import type { AgentChoice, AgentName } from '../../workflow/model';
import { logError } from '../log';
import type { Job } from './job';

export interface Launch {
  choice: AgentChoice;
  cwd: string;
  /** Names the session's private folder. */
  name: string;
  prompt: string | null;
  resume: string | null;
  /** The session has taken the prompt, and can be resumed by this id. */
  opened(id: string): void;
}

/** Runs an agent in the task's terminal until its session ends. */
export async function runSession(job: Job, launch: Launch): Promise<SessionEnd> {
  const { choice, cwd, prompt, resume } = launch;
  const { agent, ...options } = choice;
  const setting = job.caller().executables?.[agent];
  const program = await locateAgent(agent, job.environment(cwd), setting);
  if (!program) {
    const message = `${agentNotFound(agent, setting)} ${agents[agent].installRemedy}`;
    return { kind: 'failed', reason: 'agent-missing', message, lastMessage: null, usage: NO_USAGE };
  }

  const folder = job.folder.sessionFolder(launch.name);
  if (resume === null) await rm(folder, { recursive: true, force: true });
  job.signal.throwIfAborted();
  const report = reporter(job, launch);
  const session = await agents[agent].start({
    ...program,
    ...options,
    cwd,
    folder,
    prompt,
    resume,
    terminal: job.terminal(),
    toolServers: job.step === 'resolve' ? [] : job.toolServers(),
    onUpdate: report,
  });
  job.hold(session);
  const stop = (): void => session.stop();
  if (job.signal.aborted) stop();
  job.signal.addEventListener('abort', stop);
  const end = await session.ended;
  job.signal.removeEventListener('abort', stop);

  report({ kind: 'progress', lastMessage: end.lastMessage, usage: end.usage });
  job.record({ type: 'session-ended', task: job.id, limited: end.kind === 'limited' });
  job.show({ attention: null });
  return end;
}

/** Only `finished` is success. */
export function outcomeOf(end: SessionEnd, agent: AgentName): Outcome {
  switch (end.kind) {
    case 'finished':
      return { kind: 'finished' };
    case 'limited':
      return { kind: 'limited', agent, resumeAt: end.resumeAt, message: end.message };
    case 'failed':
      return { kind: 'failed', reason: end.reason, message: end.message };
    case 'stopped':
    case 'unknown-session':
      return { kind: 'failed', reason: 'exit', message: 'The session ended before its work did.' };
  }
}

function reporter(job: Job, launch: Launch): (update: SessionUpdate) => void {
  let recorded = NO_USAGE;
  return (update) => {
    try {
      if (update.kind === 'session') {
        launch.opened(update.id);
      } else if (update.kind === 'notice') {
        job.show({ attention: update.attention, note: update.note });
      } else {
        const { lastMessage } = update;
        const usage = usageSince(recorded, update.usage);
        job.record({ type: 'session-progressed', task: job.id, lastMessage, usage });
        recorded = update.usage;
      }
    } catch (error) {
      // A journal that cannot be written is no reason to end paid work.
      logError(error);
    }
  };
}
