import { once } from 'node:events';
import { createConnection, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import type { ToolServer } from '../../../agents/agent';
import { remove } from '../../../git/files';
import type { Channel } from '../channel';

/** The runner's MCP servers, as programs that an agent here can start. */
export class RelayedTools {
  readonly #channel: Channel;
  readonly #sockets = new Map<number, Socket>();
  #nextId = 0;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** They work until `signal` aborts. */
  serve(names: string[], folder: string, signal: AbortSignal): Promise<ToolServer[]> {
    return Promise.all(
      names.map(async (name) => {
        const path = join(folder, `${name}.sock`);
        await remove(path);
        const server = createServer((socket) => this.#relay(name, socket));
        await once(server.listen({ path, signal }), 'listening');
        return { name, command: process.execPath, args: [__filename, path], env: {} };
      }),
    );
  }

  receive({ id, data }: { id: number; data: string | null }): void {
    if (data === null) this.#sockets.get(id)?.end();
    else this.#sockets.get(id)?.write(Buffer.from(data, 'base64'));
  }

  #relay(server: string, socket: Socket): void {
    const id = this.#nextId++;
    const send = (data: string | null): void =>
      this.#channel.tell('toolData', { server, id, data });
    this.#sockets.set(id, socket);
    socket
      .on('data', (bytes: Buffer) => send(bytes.toString('base64')))
      .on('error', () => undefined)
      .on('close', () => {
        this.#sockets.delete(id);
        send(null);
      });
  }
}

/** All that such a program does. */
export function connectStreamsTo(path: string): void {
  const socket = createConnection(path).on('close', () => process.stdin.destroy());
  process.stdin.pipe(socket).pipe(process.stdout);
}
