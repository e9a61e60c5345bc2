import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../../common/read-json';
import { replaceFile } from '../../common/replace-file';
import { namesIn, remove } from '../../git/files';
import { CONTAINER_ENGINES, type RunsOn } from '../../workflow/runs-on';

/** As much of its settings as it takes to find a container again. */
const placeSchema = z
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

  add(name: string, runsOn: RunsOn): Promise<void> {
    return replaceFile(this.#fileOf(name), JSON.stringify(placeSchema.parse(runsOn)));
  }

  drop(name: string): Promise<void> {
    return remove(this.#fileOf(name));
  }

  /** By the container's name. */
  async all(): Promise<Map<string, RunsOn>> {
    const records = new Map<string, RunsOn>();
    for (const file of (await namesIn(this.#folder)).filter((it) => it.endsWith('.json'))) {
      const runsOn = await readJson(join(this.#folder, file), placeSchema);
      if (runsOn) records.set(file.slice(0, -'.json'.length), runsOn);
    }
    return records;
  }

  #fileOf(name: string): string {
    return join(this.#folder, `${name}.json`);
  }
}
