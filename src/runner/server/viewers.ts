import type { MessageConnection } from 'vscode-jsonrpc';
import { Problem } from '../../common/problem';
import { taskCommand } from '../../common/shell-quoting';
import type { Attachment } from '../../protocol/client';
import type { Notices } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { readLogText } from '../../terminal/log-text';
import type { Terminal } from '../../terminal/terminal';
import { statusOfTask } from '../commands/admission';
import { RunController } from '../controller';
import type { Runs } from '../runs';

interface Sink {
  write(data: string): Promise<void>;
  ended(): void;
}

export function readLog(runs: Runs, { workflow, runNumber, task }: Params<'log'>): Promise<string> {
  const view = runs.view(workflow, runNumber);
  statusOfTask(view.status, task);
  const terminal = view instanceof RunController ? view.openTerminal(task) : null;
  return terminal?.text() ?? readLogText(view.folder.logFile(task));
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

  attach({ viewer, workflow, task, ...view }: Params<'attach'>): null {
    const terminal = this.#liveTerminal(workflow, task);
    if (!terminal) {
      const cause = `${task} has no live terminal.`;
      throw new Problem(
        'not-live',
        cause,
        `${taskCommand('logs', workflow, task)} shows its output.`,
      );
    }
    this.detach({ viewer });
    this.#open.set(viewer, terminal.attach({ ...view, ...this.#sink(viewer) }));
    return null;
  }

  async followLog({ viewer, workflow, task }: Params<'followLog'>): Promise<null> {
    const terminal = this.#liveTerminal(workflow, task);
    const sink = this.#sink(viewer);
    this.detach({ viewer });
    if (terminal) {
      this.#open.set(viewer, terminal.followText(sink));
    } else {
      await sink.write(await readLog(this.#runs, { workflow, task }));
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

  #liveTerminal(workflow: string, task: string): Terminal | null {
    const controller = this.#runs.require(workflow);
    return statusOfTask(controller.status, task).live ? controller.runnerOf(task).terminal() : null;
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
