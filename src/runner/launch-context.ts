import { crc32 } from 'node:zlib';
import { overlay, type Environment } from '../common/environment';
import { withoutInheritedGit } from '../git/run-git';
import type { Caller } from '../protocol/requests';
import { INTEGRATION, TEMPLATE_TASK, type Workflow } from '../workflow/model';

/** What a run's processes start from. It is held in memory only. */
export interface LaunchContext {
  caller: Caller;
  /** Each task's own `env`. */
  taskEnv: { get(task: string): Environment | undefined };
}

export function taskEnvironment(
  { caller, taskEnv }: LaunchContext,
  place: {
    workflow: string;
    task: string;
    port: number;
    checkout: string;
    mainCheckout: string;
    cwd: string;
  },
): Environment {
  // These describe the client's own situation. One would make Electron apps start as Node.
  const { ELECTRON_RUN_AS_NODE, OLDPWD, ...inherited } = withoutInheritedGit(caller.env);
  return overlay(inherited, {
    ...taskEnv.get(place.task),
    PWD: place.cwd,
    PLAIT_WORKFLOW: place.workflow,
    PLAIT_TASK: place.task,
    PLAIT_REPO: place.checkout,
    PLAIT_PORT: String(place.port),
  });
}

export function taskEnvOf({ tasks, finalEnv }: Workflow): LaunchContext['taskEnv'] {
  const own = new Map(tasks.map(({ id, env }) => [id, env])).set(INTEGRATION, finalEnv);
  return { get: (id) => own.get(id) ?? own.get(TEMPLATE_TASK) };
}

const FIRST_PORT = 20_000;
const BLOCK_SIZE = 10;
/** Ends below the range from which systems pick ports for outgoing connections. */
const BLOCKS = 1200;

/** Hands each live task a block of ten ports. */
export class PortBlocks {
  readonly #taken = new Set<number>();
  readonly #firstBlock: number;

  /** Each repository starts elsewhere, so that their runners seldom meet. */
  constructor(repositoryPath: string) {
    this.#firstBlock = crc32(repositoryPath) % BLOCKS;
  }

  take(): number {
    for (let i = 0; i < BLOCKS; i++) {
      const port = FIRST_PORT + ((this.#firstBlock + i) % BLOCKS) * BLOCK_SIZE;
      if (this.#taken.has(port)) continue;
      this.#taken.add(port);
      return port;
    }
    throw new Error(`More than ${BLOCKS} tasks are live at once. Lower maxConcurrency.`);
  }

  giveBack(port: number): void {
    this.#taken.delete(port);
  }
}
