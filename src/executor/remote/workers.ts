import { randomBytes } from 'node:crypto';
import { currentEnvironment, type Environment } from '../../common/environment';
import type { Repository } from '../../git/repository';
import { isAncestor } from '../../git/revisions';
import type { RunsOn } from '../../workflow/runs-on';
import { ContainerRecords } from './container-records';
import { containerPlatform } from './platforms/container';
import { kubernetesPlatform } from './platforms/kubernetes';
import { withAddress, type Place, type Platform, type Waiting } from './platforms/platform';
import { packWorker, type WorkerProgram } from './program';
import { Worker } from './worker';

/** Long enough for the next task of a run to come. */
const IDLE_MS = 5000;
/** An older Job would leave its next task less of the deadline. */
const OLDEST_REUSED_MS = 3_600_000;

interface WorkersOptions {
  repository: Repository;
  /** Where it notes the containers that it has started. */
  recordsFolder: string;
  /** Holds the worker's bundle. */
  programFolder: string;
  /** For a failure that no step waits for. */
  onError(error: unknown): void;
}

interface Idle {
  worker: Worker;
  scope: string;
  isClean: Promise<boolean>;
  timer: NodeJS.Timeout;
}

/** The containers and Jobs of one repository, from their start until they have been removed. */
export class Workers {
  readonly #options: WorkersOptions;
  readonly #records: ContainerRecords;
  /** By name. Null while it starts. */
  readonly #live = new Map<string, Worker | null>();
  /** Those that may hold work, but to which there is no pipe. No sweep removes them. */
  readonly #detached = new Set<string>();
  readonly #idle = new Set<Idle>();
  readonly #swept = new Set<string>();
  readonly #chores = new Set<Promise<unknown>>();
  #env = currentEnvironment();
  #program: Promise<WorkerProgram> | undefined;

  constructor(options: WorkersOptions) {
    this.#options = options;
    this.#records = new ContainerRecords(options.recordsFolder, options.repository.commonDir);
  }

  /** Removes what an earlier runner left, but for the containers that may hold work. */
  recover(withWork: string[]): void {
    for (const name of withWork) this.#detached.add(name);
    this.inBackground(this.sweep([], this.#env));
  }

  /** The latest caller's is the likeliest to have the PATH and the logins that engines need. */
  useEnvironment(env: Environment): void {
    this.#env = env;
  }

  async start(
    runsOn: RunsOn,
    env: Environment,
    waiting: Omit<Waiting, 'isQueueing'> & Partial<Waiting>,
  ): Promise<Worker> {
    const [platform, program] = await Promise.all([this.#platformOf(runsOn, env), this.#packed()]);
    const place = placeOf(platform);
    if (!this.#swept.has(place)) this.inBackground(this.#sweep(platform).catch(() => undefined));
    const isQueueing = (): boolean =>
      [...this.#live.values()].some((it) => it?.handlers && placeOf(it.platform) === place);
    const name = `plait-${randomBytes(6).toString('hex')}`;
    this.#live.set(name, null);
    try {
      await this.#records.add(name, platform);
      await platform.start(name, { isQueueing, ...waiting });
      const worker = await Worker.start(platform, name, program, waiting.signal);
      this.#live.set(name, worker);
      return worker;
    } catch (error) {
      this.#remove(platform, name);
      throw error;
    }
  }

  /** One that has served the same `scope`, and has no history that `start` lacks. */
  async takeIdle(scope: string, start: string): Promise<Worker | null> {
    for (const idle of this.#idle) {
      const { worker } = idle;
      if (idle.scope !== scope || worker.base === null) continue;
      if (!(await isAncestor(this.#options.repository, worker.base, start))) continue;
      if (!this.#claim(idle)) continue;
      if (await idle.isClean) return worker;
      this.remove(worker);
    }
    return null;
  }

  /** For one whose work has been captured. It is removed unless a task takes it soon. */
  giveBack(worker: Worker, scope: string): void {
    const retire = (): void => {
      if (this.#claim(idle)) this.remove(worker);
    };
    const isOld = Date.now() - worker.startedAt > OLDEST_REUSED_MS;
    const isClean = isOld ? Promise.resolve(false) : worker.call('reset', {}).catch(() => false);
    const idle = { worker, scope, isClean, timer: setTimeout(retire, IDLE_MS) };
    this.#idle.add(idle);
    void isClean.then((yes) => (yes ? undefined : retire()));
  }

  remove(worker: Worker): void {
    this.inBackground(worker.close());
    this.#remove(worker.platform, worker.name);
  }

  /** Leaves its container as it is, for `reconnect`. */
  async detach(worker: Worker): Promise<void> {
    this.#detached.add(worker.name);
    this.#live.delete(worker.name);
    await worker.close();
  }

  /** A new worker in a container that was detached. Null if that is gone, or its record is. */
  async reconnect(name: string): Promise<Worker | null> {
    const place = (await this.#records.all()).get(name);
    const platform = place && (await this.#platformAt(place, this.#env));
    if (platform && (await platform.revive(name)))
      return Worker.start(platform, name, await this.#packed());
    if (platform) this.#remove(platform, name);
    this.#detached.delete(name);
    return null;
  }

  /** To delete it is to give a detached container up. */
  recordOf(name: string): string {
    return this.#records.fileOf(name);
  }

  /** Removes the containers with the repository's label that serve nothing: there, and wherever one is on record. */
  async sweep(settings: RunsOn[], env: Environment): Promise<string[]> {
    const places = [...(await this.#records.all()).values()];
    const platforms = [
      ...distinct(settings, (it) => placeOf({ settings: it, address: {} })).map(
        (it) => () => this.#platformOf(it, env),
      ),
      ...distinct(places, placeOf).map((it) => () => this.#platformAt(it, env)),
    ];
    const removed: string[] = [];
    for (const platform of platforms) {
      try {
        removed.push(...(await this.#sweep(await platform())));
      } catch (error) {
        this.#options.onError(error);
      }
    }
    return removed;
  }

  /** `close` waits for it. */
  inBackground(work: Promise<unknown>): void {
    const chore = work
      .catch((error: unknown) => this.#options.onError(error))
      .finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
  }

  /** Once no step is under way. */
  async close(): Promise<void> {
    while (this.#chores.size + this.#idle.size > 0) {
      for (const idle of this.#idle) if (this.#claim(idle)) this.remove(idle.worker);
      await Promise.all(this.#chores);
    }
  }

  #claim(idle: Idle): boolean {
    clearTimeout(idle.timer);
    return this.#idle.delete(idle);
  }

  #remove(platform: Platform, name: string): void {
    this.#detached.delete(name);
    this.#live.set(name, null);
    const removal = platform.remove(name).then(() => this.#records.drop(name));
    this.inBackground(removal.finally(() => this.#live.delete(name)));
  }

  async #sweep(platform: Platform): Promise<string[]> {
    const place = placeOf(platform);
    this.#swept.add(place);
    const isLeft = (name: string): boolean => !this.#live.has(name) && !this.#detached.has(name);
    const recorded = [...(await this.#records.all())].filter(
      ([name, it]) => isLeft(name) && placeOf(it) === place,
    );
    const left = (await platform.list()).filter(isLeft);
    await Promise.all(left.map((name) => platform.remove(name)));
    await Promise.all(recorded.map(([name]) => this.#records.drop(name)));
    return left;
  }

  #platformAt({ settings, address }: Place, env: Environment): Promise<Platform> {
    return this.#platformOf(settings, withAddress(env, address));
  }

  async #platformOf(runsOn: RunsOn, env: Environment): Promise<Platform> {
    const owner = this.#records.owner();
    return runsOn.kind === 'container'
      ? containerPlatform(runsOn, env, owner)
      : kubernetesPlatform(runsOn, env, owner);
  }

  #packed(): Promise<WorkerProgram> {
    return (this.#program ??= packWorker(this.#options.programFolder));
  }
}

/** The same for all that name one engine, or one namespace. */
function placeOf({ settings, address }: Place): string {
  const names =
    settings.kind === 'container' ? [settings.engine] : [settings.context, settings.namespace];
  return JSON.stringify([names, address]);
}

function distinct<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
