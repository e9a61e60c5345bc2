import { setTimeout as sleep } from 'node:timers/promises';
import { howToAsk } from '../interrupt';
import { markOf } from './limit-mark';
import { sendSignal, type ProcessInfo, type ProcessTable } from './process-table';

const GRACE_MS = 3000;
/** A process that is stuck in the kernel outlasts any signal; it is not waited for. */
const FORCE_MS = 3000;
const MAX_POLL_MS = 100;

/** What tells one launch's processes from all others. */
export interface ProcessOrigin {
  tag: string;
  /** The first process started between `from` and `to`, on the table's clock. */
  from: number;
  root: { pid: number; to: number } | null;
}

/** A process and all that it started: known by tag or mark, by descent, or by session. */
export class ProcessTree {
  readonly #table: ProcessTable;
  readonly #origin: ProcessOrigin;
  readonly #isOurChild: boolean;
  /** Start times by pid. A process stays in the tree after its parent has gone. */
  readonly #known = new Map<number, number>();
  readonly #unreachable = new Set<number>();

  /** `isOurChild` says that the first process is alive or has only just exited. */
  constructor(table: ProcessTable, origin: ProcessOrigin, { isOurChild }: { isOurChild: boolean }) {
    this.#table = table;
    this.#origin = origin;
    this.#isOurChild = isOurChild;
  }

  /** Asks them to end, then forces them. Windows has no polite signal, so `interrupt` asks there. */
  async end(interrupt?: () => void, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    let members = await this.#members();
    const start = performance.now();
    let asked = new Set<number>();
    for (let poll = 2; members.length > 0; poll = Math.min(poll * 2, MAX_POLL_MS)) {
      const elapsed = performance.now() - start;
      if (elapsed > GRACE_MS) {
        this.#signal(members, 'SIGKILL');
        if (elapsed > GRACE_MS + FORCE_MS) return;
      } else if (!members.some(({ pid }) => asked.has(pid))) {
        // What a process starts in order to clean up is left alone for as long as it lives itself.
        asked = new Set(members.map(({ pid }) => pid));
        this.#ask(members, signal, interrupt);
      }
      await sleep(poll);
      members = await this.#members();
    }
  }

  #ask(members: ProcessInfo[], signal: NodeJS.Signals, interrupt?: () => void): void {
    const way = howToAsk(process.platform, interrupt !== undefined);
    if (way === 'signal') {
      this.#signal(members, signal);
      this.#signal(members, 'SIGCONT');
    } else if (way === 'keys') interrupt?.();
    else this.#signal(members, 'SIGKILL');
  }

  #signal(members: ProcessInfo[], signal: NodeJS.Signals): void {
    for (const { pid } of members) if (!sendSignal(pid, signal)) this.#unreachable.add(pid);
  }

  async #members(): Promise<ProcessInfo[]> {
    const { from, root } = this.#origin;
    const listed = await this.#table.list(from, this.#isOurChild && root ? root.pid : null);
    // A leftover process may have started this very runner, which then carries its tag.
    const ours = this.#isOurChild ? [] : listed.filter(({ pid }) => pid === process.pid);
    const spared = withDescendants(ours, listed);
    const candidates = listed.filter((info) => info.started >= from && !spared.has(info));
    const members = withDescendants(this.#roots(candidates), candidates);
    for (const { pid, started } of members) this.#known.set(pid, started);
    return [...members].filter(({ pid }) => !this.#unreachable.has(pid));
  }

  #roots(candidates: ProcessInfo[]): ProcessInfo[] {
    const { tag, root } = this.#origin;
    const certain = candidates.filter(
      ({ pid, started, tags, mark }) =>
        tags.includes(tag) ||
        mark === markOf(tag) ||
        this.#known.get(pid) === started ||
        (pid === root?.pid && started <= root.to),
    );
    if (!root) return certain;
    // In time the root's pid may come to name another session, so that alone proves nothing.
    const isReused = candidates.some((info) => info.pid === root.pid && !certain.includes(info));
    const isOurSession = this.#isOurChild || certain.some(({ leader }) => leader === root.pid);
    if (isReused || !isOurSession) return certain;
    return [...certain, ...candidates.filter(({ leader }) => leader === root.pid)];
  }
}

/** Adds their children and the sessions they lead, to any depth. Parents come first. */
function withDescendants(roots: ProcessInfo[], all: ProcessInfo[]): Set<ProcessInfo> {
  const found = new Set(roots);
  for (const { pid, started } of found) {
    for (const other of all) {
      if ((other.parent === pid || other.leader === pid) && other.started >= started) {
        found.add(other);
      }
    }
  }
  return found;
}
