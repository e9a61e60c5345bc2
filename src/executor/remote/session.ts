import type { Session, SessionEnd, SessionProgress } from '../../agents/agent';
import { explain } from '../../common/problem';
import { NO_USAGE } from '../../common/usage';
import { descriptorOf } from '../../workflow/model';
import type { SessionLaunch, StepIO } from '../executor';
import type { Worktree } from '../worktree/worktree';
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
  }: { worktree: Worktree; capturing: (work: () => Promise<SessionEnd>) => Promise<SessionEnd> },
): Promise<Session> {
  const { worker } = copy;
  const { agent, resume, statusNote, verdicts, metered, folder, toolServers, cwd } = launch;
  const hasMoved = resume !== null && (await copy.records.send(folder, resume));
  const aside = hasMoved ? Object.values(worktree.lease.aside ?? {}) : [];
  await copy.outgoing.revisions([...(launch.revisions ?? []), ...aside], io.signal);

  const parts = [
    launch.prompt?.replaceAll(worktree.path, copy.path),
    ...(hasMoved ? [movedNote(aside)] : []),
  ];
  const prompt = launch.prompt === null ? null : parts.join('\n\n');
  const params: Omit<WorkerParams['session'], 'env' | 'taskEnv'> = {
    cwd,
    launch: { agent, prompt, resume, statusNote, verdicts, metered },
    toolServers: toolServers.map(({ name }) => name),
  };
  const tools = new ToolRelay(worker, toolServers, {
    cwd: worktree.path,
    env: io.callerEnvironment(),
  });
  let progress: SessionProgress = { lastMessage: null, usage: NO_USAGE };
  const note = ({ lastMessage, usage }: SessionProgress): SessionProgress =>
    (progress = { lastMessage, usage });
  const handlers: Partial<RunnerHandlers> = {
    toolData: (data) => tools.receive(data),
    update: (update) => {
      if (update.kind === 'progress') note(update);
      const record = update.kind === 'session' &&
        update.id !== null && { record: recordFile(folder, update.id) };
      launch.onUpdate({ ...update, ...record });
    },
  };

  let told = (): void => undefined;
  const isTold = new Promise<void>((resolve) => (told = resolve));
  const ended = capturing(async () => {
    const ending = copy.runProcesses('session', params, io, handlers);
    told();
    const end = await ending.finally(() => tools.close());
    note(end);
    if (end.kind !== 'failed' || end.reason !== 'agent-missing') return end;
    const { label, executable } = descriptorOf(agent);
    const message = `${label} (\`${executable}\`) was not found in the image ${worker.platform.settings.image}. Install it there, then run again.`;
    return { ...end, message };
  }).catch((error: unknown): SessionEnd => {
    if (io.signal.aborted) return { kind: 'stopped', ...progress };
    return { kind: 'failed', reason: 'exit', message: explain(error), ...progress };
  });
  // Before that, `finish` and `stop` would mean nothing to the worker.
  await Promise.race([isTold, ended]);
  return {
    ended,
    finish: (options) => worker.tell('finish', options),
    stop: () => worker.tell('abort', {}),
  };
}

function movedNote(aside: string[]): string {
  const saved =
    aside.length > 0
      ? ` What you had in the stash or on other branches is in these commits, which you can compare and take files from: ${aside.join(', ')}`
      : '';
  return `You are now in a new container. The files of your work are here, but not your own commits, the files that git ignores, or what you installed or wrote outside this folder.${saved}`;
}
