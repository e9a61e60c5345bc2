import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import type { analysis } from './analysis';

type Analysis = typeof analysis;
type Answer<M extends keyof Analysis> = Awaited<ReturnType<Analysis[M]>>;

export interface Request {
  id: number;
  method: keyof Analysis;
  args: unknown[];
}

export type Reply = { id: number } & (
  { result: unknown } | { error: string } | { problem: ProblemParts }
);
type ProblemParts = ConstructorParameters<typeof Problem>;

/** Runs `analysis` in its worker. That starts on first use, and again after a crash. */
class Analyzer {
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #worker: Worker | undefined;
  #lastId = 0;
  #turn: Promise<unknown> = Promise.resolve();

  async ask<M extends keyof Analysis>(
    method: M,
    ...args: Parameters<Analysis[M]>
  ): Promise<Answer<M>> {
    const id = ++this.#lastId;
    (this.#worker ??= this.#start()).postMessage({ id, method, args } satisfies Request);
    const reply = await new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    if ('problem' in reply) throw new Problem(...reply.problem);
    if ('error' in reply) throw new Error(reply.error);
    return reply.result as Answer<M>;
  }

  /** For what VS Code asks anew as one types. The worker cannot take a question back, so it waits here. */
  askInTurn<M extends keyof Analysis>(
    token: vscode.CancellationToken,
    method: M,
    ...args: Parameters<Analysis[M]>
  ): Promise<Answer<M>> {
    const answer = this.#turn.then((): Promise<Answer<M>> => {
      if (token.isCancellationRequested) throw new vscode.CancellationError();
      return this.ask(method, ...args);
    });
    this.#turn = answer.catch(() => undefined);
    return answer;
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
