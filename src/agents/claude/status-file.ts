import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../session/json-lines';
import type { Status } from './judge';

const statusRecord = z.object({
  sessionId: z.string(),
  startedAt: z.number(),
  status: z.enum(['busy', 'waiting', 'shell', 'idle']),
  waitingFor: z.string().optional(),
});

/**
 * Follows `sessions/<pid>.json` in Claude Code's configuration folder. The file is found by its
 * content, because behind a wrapper script the process that Plait started has another pid.
 */
export class StatusFile {
  readonly #launchedAt: number;
  #file: string | null = null;

  constructor(launchedAt: number) {
    this.#launchedAt = launchedAt;
  }

  async read(configFolder: string, sessionId: string): Promise<Status | null> {
    const folder = join(configFolder, 'sessions');
    const candidates = this.#file
      ? [this.#file]
      : (await readdir(folder).catch(() => []))
          .filter((name) => name.endsWith('.json'))
          .map((name) => join(folder, name));
    for (const file of candidates) {
      const record = parseJson(await readFile(file, 'utf8').catch(() => ''), statusRecord);
      // A killed process leaves its file behind.
      if (!record || record.startedAt < this.#launchedAt) continue;
      if (file !== this.#file && record.sessionId !== sessionId) continue;
      this.#file = file;
      return { sessionId: record.sessionId, status: record.status, waitingFor: record.waitingFor };
    }
    return null;
  }
}
