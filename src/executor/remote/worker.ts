import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { explain, Problem } from '../../common/problem';
import { isRecentGit } from '../../git/repository';
import { Channel, ChannelClosed } from './channel';
import {
  RUNNER_PARAMS,
  WORKER_REPLIES,
  type RunnerHandlers,
  type RunnerMethod,
  type WorkerMethod,
  type WorkerParams,
  type WorkerReply,
} from './messages';
import type { Platform } from './platforms/platform';
import { lastWords } from './platforms/program';
import type { WorkerProgram } from './program';

const KEPT_STDERR = 4000;
/** Time for the pipe's program to end by itself, and to say why. */
const EXIT_MS = 5000;
const IMAGE_NEEDS =
  'An image needs sh, git 2.38, Node 20 and glibc 2.28, or later ones, and a temporary folder to write to.';

/** The runner's end of the pipe to a worker. */
export class Worker {
  readonly platform: Platform;
  /** Of its container. */
  readonly name: string;
  readonly startedAt = Date.now();
  /** The commit whose history it has been given for good. */
  base: string | null = null;
  /** Set while a call is under way in which it has something to tell. */
  handlers: Partial<RunnerHandlers> | null = null;
  about: WorkerReply<'hello'> = { folder: '', home: '', node: '', git: '' };
  readonly #channel: Channel;
  readonly #exited: Promise<unknown>;
  #stderr = '';
  #answers = 0;
  #loss: Promise<Problem> | undefined;

  private constructor(platform: Platform, name: string, child: ChildProcessWithoutNullStreams) {
    this.platform = platform;
    this.name = name;
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR)));
    this.#channel = new Channel(child.stdout, child.stdin, (method, params) =>
      this.#handle(method, params),
    );
    const exit = once(child, 'exit').catch((error: unknown) => (this.#stderr += explain(error)));
    this.#exited = this.#channel.closed.then(async () => {
      const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_MS);
      child.stdout.resume();
      await exit;
      clearTimeout(timer);
    });
  }

  /** Starts one in a container that is running. */
  static async start(
    platform: Platform,
    name: string,
    { command, input }: WorkerProgram,
    signal?: AbortSignal,
  ): Promise<Worker> {
    signal?.throwIfAborted();
    const child = platform.exec(name, command);
    child.stdin.write(input);
    const worker = new Worker(platform, name, child);
    const close = (): void => void worker.close();
    signal?.addEventListener('abort', close);
    try {
      worker.about = await worker.call('hello', {});
      if (isRecentGit(worker.about.git)) return worker;
      throw new Error(`Git ${worker.about.git} is too old.`);
    } catch (error) {
      await worker.close();
      signal?.throwIfAborted();
      const cause = lastWords(worker.#stderr) || (error as Error).message;
      throw new Problem(
        'image-unfit',
        `Plait's worker cannot run in ${platform.settings.image}: ${cause}`,
        `${IMAGE_NEEDS} Correct the image, then run again.`,
      );
    } finally {
      signal?.removeEventListener('abort', close);
    }
  }

  get isConnected(): boolean {
    return this.#channel.isOpen;
  }

  async call<M extends WorkerMethod>(method: M, params: WorkerParams[M]): Promise<WorkerReply<M>> {
    try {
      const reply = WORKER_REPLIES[method].safeParse(await this.#channel.call(method, params));
      this.#answers++;
      if (reply.success) return reply.data as WorkerReply<M>;
      throw this.#breakOff();
    } catch (error) {
      if (error instanceof Problem) throw error;
      if (error instanceof ChannelClosed) throw await (this.#loss ??= this.#explainLoss());
      const cause = `Plait's worker failed in ${this.platform.describe(this.name)}: ${explain(error)}`;
      throw new Problem('worker-failed', cause, 'Run again to go on.');
    }
  }

  tell<M extends WorkerMethod>(method: M, params: WorkerParams[M]): void {
    this.#channel.tell(method, params);
  }

  /** Once `signal` has aborted, the pipe is closed if `work` gets no answer for that long. */
  async closingIfStuck<T>(
    signal: AbortSignal,
    patienceMs: number,
    work: () => Promise<T>,
  ): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const watch = (): void => {
      const before = this.#answers;
      timer = setTimeout(
        () => (this.#answers > before ? watch() : void this.close('it did not stop')),
        patienceMs,
      );
    };
    if (signal.aborted) watch();
    else signal.addEventListener('abort', watch);
    return work().finally(() => {
      signal.removeEventListener('abort', watch);
      clearTimeout(timer);
    });
  }

  /** The worker then ends its task's processes, and exits. The container stays. */
  async close(why = 'Plait closed the connection'): Promise<void> {
    this.#channel.close(why);
    await this.#exited;
  }

  #handle(method: string, params: unknown): unknown {
    const parsed =
      Object.hasOwn(RUNNER_PARAMS, method) &&
      RUNNER_PARAMS[method as RunnerMethod].safeParse(params);
    if (!parsed || !parsed.success) throw this.#breakOff();
    return this.handlers?.[method as RunnerMethod]?.(parsed.data as never);
  }

  #breakOff(): ChannelClosed {
    this.#channel.close('it sent something that Plait does not accept');
    return new ChannelClosed();
  }

  async #explainLoss(): Promise<Problem> {
    const [why] = await Promise.all([this.#channel.closed, this.#exited]);
    const more =
      (await this.platform.whyEnded(this.name).catch(() => null)) ?? lastWords(this.#stderr);
    return new Problem(
      'worker-lost',
      `Plait lost ${this.platform.describe(this.name)}: ${why}. ${more}`.trim(),
      'Run again to go on from the work that was captured.',
    );
  }
}
