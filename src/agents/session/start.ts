import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { NO_USAGE } from '../../common/usage';
import type { Session, SessionEnd, SessionRequest } from '../agent';
import type { Driver, AgentLaunch } from '../driver';
import { programCommand } from '../locate';
import { STATUS_NOTE } from './closing-line';
import { installHook } from './hooks';
import { LiveSession } from './live-session';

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
  if (!command) {
    const { label, installRemedy } = driver.descriptor;
    return endedSession({
      kind: 'failed',
      reason: 'agent-missing',
      message: `${label} cannot be started from ${executable}. ${installRemedy}`,
      lastMessage: null,
      usage: NO_USAGE,
    });
  }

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

function endedSession(end: SessionEnd): Session {
  return { ended: Promise.resolve(end), finish: () => undefined, stop: () => undefined };
}

/** Linux allows 128 KiB per argument. Windows allows 32 K characters in all, after quoting. */
const MAX_ARGUMENT_BYTES = process.platform === 'win32' ? 12_000 : 120_000;

/** Leaves a prompt that fits a command line as it is. Any other becomes a pointer to a file. */
export async function fitPrompt(
  prompt: string | null,
  folder: string,
): Promise<{ prompt: string | null; promptFolder: string | null }> {
  const promptFolder = join(folder, 'prompts');
  if (
    prompt === null ||
    (Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES && !prompt.includes('\0'))
  ) {
    // A session that was cut short may have yet to read an earlier message.
    return { prompt, promptFolder: existsSync(promptFolder) ? promptFolder : null };
  }
  await mkdir(promptFolder, { recursive: true });
  const file = join(await mkdtemp(join(promptFolder, 'message-')), 'message.md');
  await writeFile(file, prompt);
  return {
    prompt: `My message is in this file. Read all of it, in parts if need be, and do what it says:\n${file}`,
    promptFolder,
  };
}
