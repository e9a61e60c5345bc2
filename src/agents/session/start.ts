import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Session, SessionRequest } from '../agent';
import type { Driver, AgentLaunch } from '../driver';
import { programCommand } from '../locate';
import { STATUS_NOTE } from './closing-line';
import { cannotStart } from './failures';
import { installHook } from './hooks';
import { LiveSession } from './live-session';
import { fitPrompt } from './long-prompt';

export async function startSession<Signal>(
  driver: Driver<Signal>,
  request: SessionRequest,
): Promise<Session> {
  const { executable, folder, env } = request;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const launch: AgentLaunch = {
    ...request,
    ...(await fitPrompt(request.prompt, folder)),
    hook: await installHook(folder, {
      note: request.statusNote ? STATUS_NOTE : undefined,
      worktree: request.cwd,
    }),
    id: randomUUID(),
    startedAt: Date.now(),
  };
  const command = await programCommand(executable, await driver.commandLine(launch), env);
  if (!command) return cannotStart(driver.descriptor, executable);

  // A conversation that the user has stepped into is still theirs after a wait for a limit.
  const marker = join(folder, 'steered');
  const wasMarked = await rm(marker).then(
    () => true,
    () => false,
  );
  const steered = wasMarked && request.resume !== null;
  const session = new LiveSession({ driver, request, launch, command, steered });
  return {
    finish: (options) => session.finish(options),
    stop: () => session.stop(),
    ended: session.ended.then(async (end) => {
      if (end.kind === 'limited' && session.steered) await writeFile(marker, '').catch(() => null);
      return end;
    }),
  };
}
