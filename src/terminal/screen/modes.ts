import type { IFunctionIdentifier, Terminal } from '@xterm/headless';
import { internalsOf } from './internals';
import { CSI, ESC } from './sequences';

const MAX_KEYBOARD_STACK = 16;
const MOUSE_TRACKING = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 };
const MOUSE_ENCODINGS: Partial<Record<string, number>> = { SGR: 1006, SGR_PIXELS: 1016 };
/** Reverse video, blinking, the wheel as arrow keys, and theme reports: only viewers act on them. */
const VIEWER_MODES = [5, 12, 1007, 2031];
const OTHER_MODES = [1, 9, 45, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004, 2026, 2048];

/** Brings the current screen of any terminal back to its usual modes, leaving text and cursor. */
export const RESET_MODES = [
  `${CSI}!p${CSI}0m${CSI}4;20l${CSI}?7;25h${ESC}>${ESC}(B\x0f`,
  `${CSI}?${[...VIEWER_MODES, ...OTHER_MODES].join(';')}l`,
  `${CSI}<${MAX_KEYBOARD_STACK}u${CSI}>4;0m${CSI}0 q`,
  ...['8;;', '104', '110', '111', '112'].map((command) => `${ESC}]${command}\x07`), // links, colours
].join('');

type ScreenType = 'normal' | 'alternate';

/** Restores a screen's modes on another terminal, following those that xterm.js does not keep. */
export class ScreenModes {
  readonly #xterm: Terminal;
  readonly #viewerModes = new Set<number>();
  /** The kitty keyboard protocol keeps a stack of flags for each screen. */
  #keyboard: Record<ScreenType, number[]> = { normal: [], alternate: [] };
  #modifyOtherKeys = 0;
  #cursorStyle = 0;
  #title = '';

  constructor(xterm: Terminal) {
    this.#xterm = xterm;
    xterm.onTitleChange((title) => (this.#title = title));
    this.#watch({ prefix: '?', final: 'h' }, (modes) => {
      for (const mode of modes) if (VIEWER_MODES.includes(mode)) this.#viewerModes.add(mode);
    });
    this.#watch({ prefix: '?', final: 'l' }, (modes) => {
      for (const mode of modes) this.#viewerModes.delete(mode);
    });
    this.#watch({ intermediates: ' ', final: 'q' }, ([style = 0]) => (this.#cursorStyle = style));
    this.#watch({ prefix: '>', final: 'm' }, ([resource, level = 0]) => {
      if (resource === 4) this.#modifyOtherKeys = level;
    });
    this.#watchKeyboard();
    xterm.parser.registerEscHandler({ final: 'c' }, () => {
      this.#viewerModes.clear();
      this.#keyboard = { normal: [], alternate: [] };
      this.#modifyOtherKeys = this.#cursorStyle = 0;
      return false;
    });
  }

  get keyboardFlags(): number {
    return this.#keyboardStack.at(-1) ?? 0;
  }

  get title(): string {
    return this.#title;
  }

  /** What gives one screen of a reset terminal its keyboard flags. */
  restoreKeyboard(screen: ScreenType): string {
    return this.#keyboard[screen].map((flags) => `${CSI}>${flags}u`).join('');
  }

  /** What brings a reset terminal, showing the same screen as this one, to these modes. */
  restore(): string {
    const { coreService, coreMouseService, _charsetService } = internalsOf(this.#xterm);
    const { modes } = this.#xterm;
    const switchedOn = [
      ...this.#viewerModes,
      modes.applicationCursorKeysMode && 1,
      modes.reverseWraparoundMode && 45,
      modes.sendFocusMode && 1004,
      modes.bracketedPasteMode && 2004,
      MOUSE_TRACKING[modes.mouseTrackingMode],
      MOUSE_ENCODINGS[coreMouseService.activeEncoding],
    ];
    return [
      ...switchedOn.map((mode) => mode && `${CSI}?${mode}h`),
      modes.applicationKeypadMode && `${ESC}=`,
      modes.insertMode && `${CSI}4h`,
      !modes.wraparoundMode && `${CSI}?7l`,
      coreService.isCursorHidden && `${CSI}?25l`,
      _charsetService.charset && `${ESC}(0`,
      this.#cursorStyle && `${CSI}${this.#cursorStyle} q`,
      this.#modifyOtherKeys && `${CSI}>4;${this.#modifyOtherKeys}m`,
      this.restoreKeyboard(this.#xterm.buffer.active.type),
      this.#title && `${ESC}]2;${this.#title}\x07`,
    ]
      .filter(Boolean)
      .join('');
  }

  get #keyboardStack(): number[] {
    return this.#keyboard[this.#xterm.buffer.active.type];
  }

  #watchKeyboard(): void {
    this.#watch({ prefix: '>', final: 'u' }, ([flags = 0]) => {
      if (this.#keyboardStack.push(flags) > MAX_KEYBOARD_STACK) this.#keyboardStack.shift();
    });
    this.#watch({ prefix: '<', final: 'u' }, ([count = 1]) => {
      this.#keyboardStack.splice(-Math.max(count, 1));
    });
    this.#watch({ prefix: '=', final: 'u' }, ([flags = 0, how]) => {
      const current = this.#keyboardStack.pop() ?? 0;
      this.#keyboardStack.push(how === 2 ? current | flags : how === 3 ? current & ~flags : flags);
    });
  }

  #watch(sequence: IFunctionIdentifier, listener: (parameters: number[]) => unknown): void {
    this.#xterm.parser.registerCsiHandler(sequence, (parameters) => {
      listener(parameters.flat());
      return false;
    });
  }
}
