import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { NO_USAGE } from '../../common/usage';
import type { Adapter, Launch } from '../adapter';
import type { Session, SessionEnd, SessionRequest } from '../agent';
import { programCommand } from '../locate';
import { installHook } from './hooks';
import { LiveSession } from './live-session';
import { fitPrompt } from './prompt';

export async function startSession<Signal>(
  adapter: Adapter<Signal>,
  request: SessionRequest,
): Promise<Session> {
  const { executable, folder, env } = request;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const launch: Launch = {
    ...request,
    ...(await fitPrompt(request.prompt, folder)),
    hook: await installHook(folder),
    id: randomUUID(),
    startedAt: Date.now(),
  };
  const command = await programCommand(executable, await adapter.commandLine(launch), env);
  if (!command) {
    return endedSession({
      kind: 'failed',
      reason: 'agent-missing',
      message: `${adapter.label} cannot be started from ${executable}. ${adapter.installRemedy}`,
      lastMessage: null,
      usage: NO_USAGE,
    });
  }

  // A conversation that the person has stepped into is still theirs after a wait for a limit.
  const marker = join(folder, 'steered');
  const wasMarked = await rm(marker).then(
    () => true,
    () => false,
  );
  const steered = wasMarked && request.resume !== null;
  const session = new LiveSession({ adapter, request, launch, command, steered });
  return {
    finish: (options) => session.finish(options),
    stop: () => session.stop(),
    ended: session.ended.then(async (end) => {
      if (end.kind === 'limited' && session.steered) await writeFile(marker, '').catch(() => null);
      return end;
    }),
  };
}

function endedSession(end: SessionEnd): Session {
  return { ended: Promise.resolve(end), finish: () => undefined, stop: () => undefined };
}
