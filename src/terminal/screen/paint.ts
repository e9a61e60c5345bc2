import type { SerializeAddon } from '@xterm/addon-serialize';
import type { IBufferCell, Terminal } from '@xterm/headless';
import { internalsOf } from './internals';
import { RESET_MODES, type Modes } from './modes';
import { CSI, ESC, withBoldKept } from './sequences';

const ENTER_ALTERNATE = `${CSI}?1049h`;
export const LEAVE_ALTERNATE = `${RESET_MODES}${CSI}?1049l`;
const BLANK_SCREEN = `${LEAVE_ALTERNATE}${RESET_MODES}${CSI}H${CSI}2J`;

/** What makes a terminal of the same size, in whatever state, show and behave as `xterm` does. */
export function paint(
  xterm: Terminal,
  serializer: SerializeAddon,
  modes: Modes,
  scrollback: number,
): string {
  const { normal } = xterm.buffer;
  // The serializer would carry the pen's colours over to the whole alternate screen.
  const beforeAlternate = `${CSI}0m${moveTo(normal.cursorX, normal.cursorY)}${modes.restoreKeyboard('normal')}`;
  const content = withBoldKept(serializer.serialize({ scrollback })).replace(
    ENTER_ALTERNATE,
    beforeAlternate + ENTER_ALTERNATE,
  );
  return BLANK_SCREEN + content + restoreCursor(xterm) + modes.restore();
}

export function moveTo(column: number, row: number): string {
  return `${CSI}${row + 1};${column + 1}H`;
}

/** The scroll region, the saved cursor, the cursor and the pen. */
function restoreCursor(xterm: Terminal): string {
  const { buffers, _inputHandler } = internalsOf(xterm);
  const { scrollTop, scrollBottom, savedX, savedY } = buffers.active;
  const { cursorX, cursorY, baseY } = xterm.buffer.active;
  const top = xterm.modes.originMode ? scrollTop : 0;
  const hasRegion = scrollTop > 0 || scrollBottom < xterm.rows - 1;
  return [
    hasRegion ? `${CSI}${scrollTop + 1};${scrollBottom + 1}r` : '',
    `${CSI}0m${moveTo(savedX, Math.max(savedY - baseY - top, 0))}${ESC}7`,
    moveTo(cursorX, cursorY - top),
    cursorX >= xterm.cols ? reprintLastCell(xterm) : '',
    styleOf(_inputHandler._curAttrData),
  ].join('');
}

/** Only printing can put the cursor past the last column, from where the next character wraps. */
function reprintLastCell(xterm: Terminal): string {
  const buffer = xterm.buffer.active;
  const line = buffer.getLine(buffer.baseY + buffer.cursorY);
  const column = xterm.cols - (line?.getCell(xterm.cols - 1)?.getWidth() === 0 ? 2 : 1);
  const cell = line?.getCell(column);
  return cell ? `${CSI}${column + 1}G${styleOf(cell)}${cell.getChars() || ' '}` : '';
}

function styleOf(cell: IBufferCell): string {
  const codes = [
    cell.isBold() && 1,
    cell.isDim() && 2,
    cell.isItalic() && 3,
    cell.isUnderline() && 4,
    cell.isBlink() && 5,
    cell.isInverse() && 7,
    cell.isInvisible() && 8,
    cell.isStrikethrough() && 9,
    cell.isOverline() && 53,
    !cell.isFgDefault() && colour(30, cell.getFgColor(), cell.isFgRGB()),
    !cell.isBgDefault() && colour(40, cell.getBgColor(), cell.isBgRGB()),
  ];
  return `${CSI}${[0, ...codes.filter(Boolean)].join(';')}m`;
}

function colour(base: number, value: number, isRgb: boolean): string {
  if (isRgb) return `${base + 8};2;${value >> 16};${(value >> 8) & 255};${value & 255}`;
  if (value >= 16) return `${base + 8};5;${value}`;
  return String(value < 8 ? base + value : base + 60 + value - 8);
}
