import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BoardStore } from '../../src/board/store';

/** A board that lasts for the current test. A file given as an object is written as JSON. */
export function useBoard(files: Record<string, string | Uint8Array | object> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'plait-test-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const store = new BoardStore(join(root, '.tasks'));
  const write = (name: string, content: string | Uint8Array | object) => {
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    mkdirSync(store.folder, { recursive: true });
    writeFileSync(join(store.folder, name), raw ? content : JSON.stringify(content));
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const text = (name: string) => readFileSync(join(store.folder, name), 'utf8');
  return { root, store, write, text };
}
