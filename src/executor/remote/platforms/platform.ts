import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Environment } from '../../../common/environment';
import type { RunsOn } from '../../../workflow/runs-on';

/** Every container and Job has it. Its value stands for one repository on one machine. */
export const OWNER_LABEL = 'plait-repository';

/** A large image may have to be pulled. A wait for room does not count. */
export const LONGEST_START_MS = 30 * 60_000;

/** The variables with which people choose among engines and clusters. */
const ADDRESS =
  /^(DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)|CONTAINER_(HOST|CONNECTION)|KUBECONFIG)$/;

/** Where containers are. It means the same after the user has switched to another engine or cluster. */
export interface Place {
  /** With whatever was left to the machine's settings filled in. */
  readonly settings: RunsOn;
  readonly address: Environment;
}

export function addressIn(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env)
      .filter(([name]) => ADDRESS.test(name))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

export function withAddress(env: Environment, address: Environment): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !ADDRESS.test(name))),
    ...address,
  };
}

/** A container engine, or one namespace of a cluster. It knows each container by a name of Plait's. */
export interface Platform extends Place {
  /** Such as "the container plait-1a2b". */
  describe(name: string): string;
  /** Resolves once a program can be run in it. If it throws, there may be something to remove. */
  start(name: string, waiting: Waiting): Promise<void>;
  /** Runs a program in it, with its standard streams on pipes. */
  exec(name: string, command: string[]): ChildProcessWithoutNullStreams;
  /** Whether its files can still be reached. It throws if that cannot be told. */
  revive(name: string): Promise<boolean>;
  /** A sentence on why it has ended. Null if it has not, or if that is not known. */
  whyEnded(name: string): Promise<string | null>;
  /** All that have the repository's label. */
  list(): Promise<string[]>;
  remove(name: string): Promise<void>;
}

export interface Waiting {
  signal: AbortSignal;
  /** Tells what it is waiting for. */
  note: (text: string) => void;
  /** How long it may wait for room. */
  patienceMs: number;
  /** Whether other tasks are at work there, and so will make room. That time does not count. */
  isQueueing(): boolean;
}
