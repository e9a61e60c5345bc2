import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../../common/read-json';
import { replaceFile } from '../../common/replace-file';
import { namesIn, remove } from '../../git/files';
import { CONTAINER_ENGINES, type RunsOn } from '../../workflow/runs-on';
import type { Place } from './platforms/platform';

/** As much of its settings as it takes to find a container again. */
const settingsSchema = z
  .discriminatedUnion('kind', [
    z.object({
      kind: z.literal('container'),
      image: z.string(),
      engine: z.enum(CONTAINER_ENGINES).optional(),
    }),
    z.object({
      kind: z.literal('kubernetes'),
      image: z.string(),
      context: z.string().optional(),
      namespace: z.string().optional(),
    }),
  ])
  .transform((place): RunsOn => ({ ...place, passEnv: [] }));

const placeSchema = z.object({
  settings: settingsSchema,
  address: z.record(z.string(), z.string()),
});

/** Tells the runner after a killed one where to look, so that no other engine or cluster is asked. */
export class ContainerRecords {
  readonly #folder: string;
  readonly #commonDir: string;

  constructor(folder: string, commonDir: string) {
    this.#folder = folder;
    this.#commonDir = commonDir;
  }

  /** Differs from that of any other repository, be it a copy, or at the same path on another machine. */
  owner(): string {
    const file = join(this.#folder, 'id');
    mkdirSync(this.#folder, { recursive: true });
    if (!existsSync(file)) writeFileSync(file, randomUUID());
    return createHash('sha256')
      .update(readFileSync(file))
      .update(this.#commonDir)
      .digest('hex')
      .slice(0, 16);
  }

  add(name: string, place: Place): Promise<void> {
    return replaceFile(this.fileOf(name), JSON.stringify(placeSchema.parse(place)), {
      mode: 0o600,
    });
  }

  drop(name: string): Promise<void> {
    return remove(this.fileOf(name));
  }

  /** By the container's name. */
  async all(): Promise<Map<string, Place>> {
    const records = new Map<string, Place>();
    for (const file of (await namesIn(this.#folder)).filter((it) => it.endsWith('.json'))) {
      const place = await readJson(join(this.#folder, file), placeSchema);
      if (place) records.set(file.slice(0, -'.json'.length), place);
    }
    return records;
  }

  fileOf(name: string): string {
    return join(this.#folder, `${name}.json`);
  }
}
