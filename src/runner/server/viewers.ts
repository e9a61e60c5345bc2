import type { MessageConnection } from 'vscode-jsonrpc';
import { Problem } from '../../common/problem';
import type { Attachment } from '../../protocol/client';
import type { Notices } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import type { TaskStatus } from '../../protocol/status';
import { commandAbout, nameOf } from '../../protocol/status-text';
import type { Terminal } from '../../terminal/terminal';
import { readLog } from '../commands/history';
import { subjectOf } from '../commands/subject';
import type { Runs } from '../runs';

interface Sink {
  write(data: string): Promise<void>;
  ended(): void;
}

/** The terminals that one client is looking at. */
export class Viewers {
  readonly #runs: Runs;
  readonly #connection: MessageConnection;
  readonly #open = new Map<number, Partial<Attachment>>();

  constructor(runs: Runs, connection: MessageConnection) {
    this.#runs = runs;
    this.#connection = connection;
  }

  attach({ viewer, workflow, task, candidate, ...view }: Params<'attach'>): null {
    const { subject, terminal } = this.#liveTerminal({ workflow, task, candidate }, 'attach');
    if (!terminal) {
      const cause = `${nameOf(subject)} has no live terminal.`;
      throw new Problem(
        'not-live',
        cause,
        `${commandAbout('logs', workflow, subject)} shows its output.`,
      );
    }
    this.detach({ viewer });
    this.#open.set(viewer, terminal.attach({ ...view, ...this.#sink(viewer) }));
    return null;
  }

  async followLog({ viewer, ...named }: Params<'followLog'>): Promise<null> {
    const { terminal } = this.#liveTerminal(named, 'logs');
    const sink = this.#sink(viewer);
    this.detach({ viewer });
    if (terminal) {
      this.#open.set(viewer, terminal.followText(sink));
    } else {
      await sink.write(await readLog(this.#runs, named));
      sink.ended();
    }
    return null;
  }

  input({ viewer, data }: Params<'input'>): null {
    this.#open.get(viewer)?.input?.(data);
    return null;
  }

  resize({ viewer, columns, rows }: Params<'resize'>): null {
    this.#open.get(viewer)?.resize?.(columns, rows);
    return null;
  }

  focus({ viewer }: Params<'focus'>): null {
    this.#open.get(viewer)?.focus?.();
    return null;
  }

  detach({ viewer }: Params<'detach'>): null {
    this.#open.get(viewer)?.detach?.();
    this.#open.delete(viewer);
    return null;
  }

  detachAll(): void {
    for (const viewer of [...this.#open.keys()]) this.detach({ viewer });
  }

  #liveTerminal(
    named: Omit<Params<'followLog'>, 'viewer'>,
    verb: 'attach' | 'logs',
  ): { subject: TaskStatus; terminal: Terminal | null } {
    const controller = this.#runs.require(named.workflow);
    const subject = subjectOf(controller.status, named, verb);
    return { subject, terminal: subject.live ? controller.runnerOf(subject.id).terminal() : null };
  }

  /** A client that has gone is detached when its socket closes, so failed sends are ignored. */
  #sink(viewer: number): Sink {
    const send = async (deliver: () => Promise<unknown>): Promise<void> => {
      try {
        await deliver();
      } catch {
        this.detach({ viewer });
      }
    };
    return {
      write: (data) =>
        send(() =>
          this.#connection.sendRequest('output', { viewer, data } satisfies Notices['output']),
        ),
      ended: () => {
        this.#open.delete(viewer);
        void send(() => this.#connection.sendNotification('ended', { viewer }));
      },
    };
  }
}
