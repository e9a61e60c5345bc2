import type { IBufferCell, Terminal } from '@xterm/headless';

interface BufferInternals {
  scrollTop: number;
  scrollBottom: number;
  savedX: number;
  savedY: number;
}

/** All that Plait uses of xterm.js beyond its public interface; the version is pinned for it. */
interface XtermInternals {
  writeSync(data: string): void;
  buffers: { active: BufferInternals; normal: BufferInternals };
  coreService: { isCursorHidden: boolean };
  coreMouseService: { activeEncoding: string };
  _charsetService: { charset: object | undefined };
  _inputHandler: { _curAttrData: IBufferCell };
}

export function internalsOf(xterm: Terminal): XtermInternals {
  return (xterm as unknown as { _core: XtermInternals })._core;
}
