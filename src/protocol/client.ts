import type { Socket } from 'node:net';
import type { MessageConnection } from 'vscode-jsonrpc';
import { explain, Problem } from '../common/problem';
import { unlessSuspended } from './reach';
import type { Notices, Replies, RunChange } from './replies';
import type { Method, Params } from './requests';
import type { RunStatus } from './status';
import { decodeProblem, speakOver } from './wire';

interface Viewer {
  write(data: string): void | Promise<void>;
  /** The task is no longer live, or the runner is gone. */
  ended(): void;
}

export interface Attachment {
  input(data: string): void;
  resize(columns: number, rows: number): void;
  focus(): void;
  detach(): void;
}

/** One connection to a repository's runner. */
export class RunnerClient {
  /** `onPurpose`: this client closed it, or the runner was shut down. Otherwise the runner died. */
  readonly closed: Promise<{ onPurpose: boolean }>;

  readonly #socket: Socket;
  readonly #pid: number;
  readonly #connection: MessageConnection;
  readonly #statuses = new Map<string, RunStatus>();
  readonly #watchers = new Set<(status: RunStatus) => void>();
  readonly #viewers = new Map<number, Viewer>();
  #watching: Promise<unknown> | undefined;
  #nextViewer = 0;
  #closingOnPurpose = false;

  constructor(socket: Socket, pid: number) {
    this.#pid = pid;
    this.#socket = socket;
    const connection = (this.#connection = speakOver(socket));
    connection.onNotification('changed', (change: RunChange) => this.#applyChange(change));
    connection.onRequest('output', async ({ viewer, data }: Notices['output']) => {
      await this.#viewers.get(viewer)?.write(data);
    });
    connection.onNotification('ended', ({ viewer }: Notices['ended']) => this.#endViewer(viewer));
    connection.onRequest('closing', () => {
      this.#closingOnPurpose = true;
    });
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        connection.dispose();
        for (const viewer of [...this.#viewers.keys()]) this.#endViewer(viewer);
        resolve({ onPurpose: this.#closingOnPurpose });
      });
    });
    connection.listen();
  }

  async request<M extends Method>(method: M, params: Params<M>): Promise<Replies[M]> {
    try {
      return await this.waitFor(this.#connection.sendRequest<Replies[M]>(method, params));
    } catch (error) {
      throw error instanceof Problem ? error : (decodeProblem(error) ?? this.#lost(error));
    }
  }

  /** Waits for something that the runner sends. Fails if the runner is suspended meanwhile. */
  waitFor<T>(awaited: Promise<T>): Promise<T> {
    return unlessSuspended(this.#pid, awaited);
  }

  /** Reports each current run before it resolves, then every change. */
  async watch(listener: (status: RunStatus) => void): Promise<void> {
    this.#statuses.forEach((status) => listener(status));
    this.#watchers.add(listener);
    await (this.#watching ??= this.request('watch', {}));
  }

  /** Shows a live task's terminal: first the screen as it is, then what follows. */
  async attach(target: Omit<Params<'attach'>, 'viewer'>, viewer: Viewer): Promise<Attachment> {
    const id = await this.#addViewer(viewer, (viewer) =>
      this.request('attach', { ...target, viewer }),
    );
    return {
      input: (data) => this.#tell('input', { viewer: id, data }),
      resize: (columns, rows) => this.#tell('resize', { viewer: id, columns, rows }),
      focus: () => this.#tell('focus', { viewer: id }),
      detach: () => {
        this.#viewers.delete(id);
        this.#tell('detach', { viewer: id });
      },
    };
  }

  /** Writes a task's log as plain text, and goes on for as long as the task is live. */
  async followLog(target: Omit<Params<'followLog'>, 'viewer'>, viewer: Viewer): Promise<void> {
    await this.#addViewer(viewer, (viewer) => this.request('followLog', { ...target, viewer }));
  }

  close(): void {
    this.#closingOnPurpose = true;
    this.#socket.destroy();
  }

  async #addViewer(viewer: Viewer, open: (id: number) => Promise<unknown>): Promise<number> {
    const id = this.#nextViewer++;
    this.#viewers.set(id, viewer);
    try {
      await open(id);
    } catch (error) {
      this.#viewers.delete(id);
      throw error;
    }
    return id;
  }

  #endViewer(id: number): void {
    const viewer = this.#viewers.get(id);
    this.#viewers.delete(id);
    viewer?.ended();
  }

  /** For keystrokes and the like: if one cannot be delivered, the viewer hears `ended` anyway. */
  #tell<M extends Method>(method: M, params: Params<M>): void {
    this.request(method, params).catch(() => undefined);
  }

  #applyChange({ order, tasks: changed, ...header }: RunChange): void {
    const before = this.#statuses.get(header.workflow)?.tasks ?? [];
    const updates = new Map(changed.map((task) => [task.id, task]));
    let tasks = before.map((task) => updates.get(task.id) ?? task);
    if (order) {
      const known = new Map([...before, ...changed].map((task) => [task.id, task]));
      tasks = order.flatMap((id) => known.get(id) ?? []);
    }
    const status = { ...header, tasks };
    this.#statuses.set(status.workflow, status);
    for (const watcher of this.#watchers) watcher(status);
  }

  #lost(error: unknown): Problem {
    return new Problem(
      'runner-lost',
      `Plait's runner did not answer (${explain(error)}).`,
      'Try again: a new runner starts if this one is gone, and no work is lost.',
    );
  }
}
