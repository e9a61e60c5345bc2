import { setImmediate } from 'node:timers/promises';
import type { Readable, Writable } from 'node:stream';
import {
  createMessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import * as z from 'zod';
import { asExpected, explain, Problem } from '../../common/problem';
import { printable, shorten } from '../../common/words';

const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const PING_MS = 15_000;
/** Counted and not timed, so that a machine that wakes from sleep gives the other side a chance. */
const MOST_SILENT_PINGS = 8;
const LONGEST_ERROR = 4000;

const errorText = z.string().transform((text) => shorten(printable(text), LONGEST_ERROR));
export const problemSchema = z.object({ code: errorText, message: errorText, remedy: errorText });

/** Thrown by each call that is under way when a channel closes, and by each later one. */
export class ChannelClosed extends Error {}

/** JSON-RPC on a pipe. It closes if the other side ends, falls silent or breaks the rules. */
export class Channel {
  /** Resolves with a clause that says why. */
  readonly closed: Promise<string>;
  readonly #connection: MessageConnection;
  readonly #output: Writable;
  readonly #pings: NodeJS.Timeout;
  #why: string | null = null;
  #onClosed: (why: string) => void = () => undefined;

  constructor(
    input: Readable,
    output: Writable,
    handle: (method: string, params: unknown) => unknown,
  ) {
    this.#output = output;
    this.closed = new Promise((resolve) => (this.#onClosed = resolve));
    let [silentPings, unfinishedBytes] = [0, 0];
    const reader = new StreamMessageReader(input, {
      contentTypeDecoder: {
        name: 'application/json',
        decode: (bytes) => {
          unfinishedBytes = 0;
          return Promise.resolve().then(() => JSON.parse(Buffer.from(bytes).toString()) as never);
        },
      },
    });
    reader.partialMessageTimeout = 0;
    this.#connection = createMessageConnection(reader, new StreamMessageWriter(output));
    this.#connection.onRequest(async (method, params) => {
      try {
        return (await handle(method, params)) ?? null;
      } catch (error) {
        const problem = asExpected(error);
        throw new ResponseError(1, explain(error), problem && problemSchema.parse(problem));
      }
    });
    this.#connection.onError(() => this.close('the connection broke'));
    this.#connection.onClose(() => this.close('the connection ended'));
    this.#connection.listen();
    input.once('end', () => this.close('the connection ended'));
    input.on('data', ({ length }: Buffer) => {
      silentPings = 0;
      unfinishedBytes += length;
      if (unfinishedBytes > MAX_MESSAGE_BYTES) this.close('it sent a message that is too large');
      // One message is handled in each round of the event loop, so a flood must wait in the pipe.
      input.pause();
      void setImmediate().then(() => this.#why ?? input.resume());
    });
    this.#pings = setInterval(() => {
      if (++silentPings > MOST_SILENT_PINGS) this.close('it stopped answering');
      else this.#connection.sendNotification('ping').catch(() => undefined);
    }, PING_MS).unref();
  }

  get isOpen(): boolean {
    return this.#why === null;
  }

  async call(method: string, params: object): Promise<unknown> {
    try {
      return await this.#connection.sendRequest(method, params);
    } catch (error) {
      if (!(error instanceof ResponseError) || error.code !== 1) this.close('the connection broke');
      if (this.#why !== null) throw new ChannelClosed(this.#why);
      const { data } = problemSchema.safeParse((error as ResponseError<unknown>).data);
      if (data) throw new Problem(data.code, data.message, data.remedy);
      throw new Error(errorText.parse(explain(error)), { cause: error });
    }
  }

  /** A call whose answer nobody needs. */
  tell(method: string, params: object): void {
    this.call(method, params).catch(() => undefined);
  }

  close(why: string): void {
    if (this.#why !== null) return;
    this.#why = why;
    clearInterval(this.#pings);
    this.#connection.dispose();
    this.#output.end();
    this.#onClosed(why);
  }
}
