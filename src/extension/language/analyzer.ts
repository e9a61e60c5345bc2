import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { analysis } from './analysis';

type Analysis = typeof analysis;

export interface Request {
  id: number;
  method: keyof Analysis;
  args: unknown[];
}

export type Reply = { id: number } & ({ result: unknown } | { error: string });

/** Runs `analysis` in its worker. That starts on first use, and again after a crash. */
class Analyzer {
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #worker: Worker | undefined;
  #lastId = 0;

  async ask<M extends keyof Analysis>(
    method: M,
    ...args: Parameters<Analysis[M]>
  ): Promise<Awaited<ReturnType<Analysis[M]>>> {
    const id = ++this.#lastId;
    (this.#worker ??= this.#start()).postMessage({ id, method, args } satisfies Request);
    const reply = await new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    if ('error' in reply) throw new Error(reply.error);
    return reply.result as Awaited<ReturnType<Analysis[M]>>;
  }

  dispose(): void {
    void this.#worker?.terminate();
  }

  #start(): Worker {
    let error = 'The workflow parser has stopped.';
    return new Worker(join(__dirname, 'language-worker.js'))
      .on('message', (reply: Reply) => this.#waiting.get(reply.id)?.(reply))
      .on('error', ({ message }) => (error += ` ${message}`))
      .on('exit', () => {
        this.#worker = undefined;
        for (const [id, settle] of this.#waiting) settle({ id, error });
      });
  }
}

export const analyzer = new Analyzer();
