import { crc32 } from 'node:zlib';

const FIRST_PORT = 20_000;
const BLOCK_SIZE = 10;
/** Ends below the range from which systems pick ports for outgoing connections. */
const BLOCKS = 1200;

/** Hands each live task a block of ten ports. */
export class PortBlocks {
  readonly #taken = new Set<number>();
  readonly #firstBlock: number;

  /** Each repository starts elsewhere, so that their runners seldom meet. */
  constructor(repositoryPath: string) {
    this.#firstBlock = crc32(repositoryPath) % BLOCKS;
  }

  take(): number {
    for (let i = 0; i < BLOCKS; i++) {
      const port = FIRST_PORT + ((this.#firstBlock + i) % BLOCKS) * BLOCK_SIZE;
      if (this.#taken.has(port)) continue;
      this.#taken.add(port);
      return port;
    }
    throw new Error(`More than ${BLOCKS} tasks are live at once. Lower maxConcurrency.`);
  }

  giveBack(port: number): void {
    this.#taken.delete(port);
  }
}
