import type { Session, SessionEnd, SessionProgress } from '../../agents/agent';
import { explain } from '../../common/problem';
import { NO_USAGE } from '../../common/usage';
import { AGENT_LABELS } from '../../workflow/model';
import type { SessionLaunch, StepIO } from '../executor';
import type { RemoteCopy } from './copy';
import type { RunnerHandlers, WorkerParams } from './messages';
import { ToolRelay } from './relay';
import { recordFile } from './session-records';

/** A session in a worker. It has ended only once `capturing` has brought its work back. */
export async function startRemoteSession(
  copy: RemoteCopy,
  launch: SessionLaunch,
  io: StepIO,
  {
    worktree,
    capturing,
  }: { worktree: string; capturing: (work: () => Promise<SessionEnd>) => Promise<SessionEnd> },
): Promise<Session> {
  const { worker } = copy;
  const { agent, resume, statusNote, verdicts, metered, folder, toolServers, cwd } = launch;
  await copy.outgoing.revisions(launch.revisions ?? [], io.signal);
  if (resume !== null) await copy.records.send(folder, resume);

  const prompt = launch.prompt?.replaceAll(worktree, copy.path) ?? null;
  const params: Omit<WorkerParams['session'], 'env' | 'taskEnv'> = {
    cwd,
    launch: { agent, prompt, resume, statusNote, verdicts, metered },
    toolServers: toolServers.map(({ name }) => name),
  };
  const tools = new ToolRelay(worker, toolServers, { cwd: worktree, env: io.callerEnvironment() });
  let progress: SessionProgress = { lastMessage: null, usage: NO_USAGE };
  const note = ({ lastMessage, usage }: SessionProgress): SessionProgress =>
    (progress = { lastMessage, usage });
  const handlers: Partial<RunnerHandlers> = {
    toolData: (data) => tools.receive(data),
    update: (update) => {
      if (update.kind === 'progress') note(update);
      const record = update.kind === 'session' && { record: recordFile(folder, update.id) };
      launch.onUpdate({ ...update, ...record });
    },
  };

  // `finish` and `stop` mean nothing to the worker until it has been told of the session.
  return new Promise((started) => {
    const ended = capturing(async () => {
      const ending = copy.runProcesses('session', params, io, handlers);
      started(session);
      const end = await ending.finally(() => tools.close());
      note(end);
      if (end.kind !== 'failed' || end.reason !== 'agent-missing') return end;
      const message = `${AGENT_LABELS[agent.agent]} (\`${agent.agent}\`) was not found in the image ${worker.platform.settings.image}. Install it there, then run again.`;
      return { ...end, message };
    }).catch((error: unknown): SessionEnd => {
      started(session);
      if (io.signal.aborted) return { kind: 'stopped', ...progress };
      return { kind: 'failed', reason: 'exit', message: explain(error), ...progress };
    });
    const session: Session = {
      ended,
      finish: (options) => worker.tell('finish', options),
      stop: () => worker.tell('abort', {}),
    };
  });
}
