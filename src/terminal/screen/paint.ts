import type { IBuffer, IBufferCell, Terminal } from '@xterm/headless';
import type { TerminalSize } from '../pty/pty';
import { internalsOf } from './internals';
import { RESET_MODES, type ScreenModes } from './modes';
import { CSI, ESC } from './sequences';
import { usedRows } from './transcript';

export const LEAVE_ALTERNATE = `${RESET_MODES}${CSI}?1049l`;
const BLANK_SCREEN = `${LEAVE_ALTERNATE}${RESET_MODES}${CSI}H${CSI}2J`;

/** What makes a terminal of the same size, in whatever state, show and behave as `xterm` does. */
export function paint(xterm: Terminal, modes: ScreenModes, withHistory: boolean): string {
  const { normal, alternate, active } = xterm.buffer;
  const parts = [BLANK_SCREEN, drawRows(normal, withHistory ? 0 : normal.baseY, xterm.cols)];
  if (active.type === 'alternate') {
    parts.push(
      moveTo(normal.cursorX, normal.cursorY),
      modes.restoreKeyboard('normal'),
      `${CSI}?1049h${CSI}H`,
      drawRows(alternate, 0, xterm.cols),
    );
  }
  return [...parts, restoreCursor(xterm), modes.restore()].join('');
}

/**
 * What makes a terminal of another size show the left of the screen's last rows, above a note, and
 * send keys as `xterm` does. It draws over what is there, since to clear it first would flicker.
 */
export function paintCropped(
  xterm: Terminal,
  modes: ScreenModes,
  { columns, rows }: TerminalSize,
  note: string | null,
): string {
  const { active } = xterm.buffer;
  const height = note === null ? rows : rows - 1;
  const end = Math.max(usedRows(active, xterm.rows), active.cursorY + 1);
  const top = Math.max(0, end - height);
  const lines = Array.from({ length: height }, (_, index) => {
    const row = active.baseY + top + index;
    const width = Math.min(columns, usedWidth(active, row, xterm.cols));
    return top + index < xterm.rows ? drawCells(active, row, 0, width) : '';
  });
  if (note !== null) lines.push(`${CSI}7m${note.slice(0, columns)}${PLAIN}`);
  return [
    LEAVE_ALTERNATE + RESET_MODES,
    ...lines.map((line, row) => `${moveTo(0, row)}${CSI}2K${line}`),
    moveTo(active.cursorX, Math.max(0, active.cursorY - top)),
    modes.restore(),
  ].join('');
}

export function moveTo(column: number, row: number): string {
  return `${CSI}${row + 1};${column + 1}H`;
}

/** The saved cursor, the scroll region, the cursor and the pen. */
function restoreCursor(xterm: Terminal): string {
  const { buffers, _inputHandler } = internalsOf(xterm);
  const { scrollTop, scrollBottom, savedX, savedY } = buffers.active;
  const { cursorX, cursorY, baseY } = xterm.buffer.active;
  const hasRegion = scrollTop > 0 || scrollBottom < xterm.rows - 1;
  return [
    `${moveTo(savedX, Math.max(savedY - baseY, 0))}${ESC}7`,
    hasRegion ? `${CSI}${scrollTop + 1};${scrollBottom + 1}r` : '',
    xterm.modes.originMode
      ? `${CSI}?6h${moveTo(cursorX, cursorY - scrollTop)}`
      : moveTo(cursorX, cursorY),
    cursorX >= xterm.cols ? redrawLastCell(xterm) : '',
    styleOf(_inputHandler._curAttrData),
  ].join('');
}

/** Only printing can put the cursor past the last column, from where the next character wraps. */
function redrawLastCell({ buffer: { active }, cols }: Terminal): string {
  const row = active.baseY + active.cursorY;
  const lastCell = active.getLine(row)?.getCell(cols - 1);
  const column = lastCell?.getWidth() === 0 ? cols - 2 : cols - 1;
  return `${CSI}${column + 1}G${drawCells(active, row, column, cols)}`;
}

const PLAIN = `${CSI}0m`;

/**
 * What draws a buffer's rows from `firstRow` on, starting at the top of a blank screen. xterm.js's
 * own serializer is not exact: it drops coloured blank rows, and bold text that follows dim text.
 */
function drawRows(buffer: IBuffer, firstRow: number, columns: number): string {
  const rows: string[] = [];
  let below = 0;
  // From the bottom up, because how a row ends depends on the one below it.
  for (let row = buffer.length - 1; row >= firstRow; row--) {
    const wraps = below > 0 && buffer.getLine(row + 1)?.isWrapped === true;
    const width = wraps ? columns : usedWidth(buffer, row, columns);
    // A row that was scrolled in by wrapping has the pen's background, unless it is erased.
    const erase = width < columns && buffer.getLine(row)?.isWrapped ? `${CSI}K` : '';
    const lineBreak = wraps || row === buffer.length - 1 ? '' : '\r\n';
    rows.push(drawCells(buffer, row, 0, width) + erase + lineBreak);
    below = width;
  }
  return rows.reverse().join('');
}

/** Draws part of a row with a plain pen, and leaves the pen plain. */
function drawCells(buffer: IBuffer, row: number, from: number, to: number): string {
  const line = buffer.getLine(row);
  const cell = buffer.getNullCell();
  let drawn = '';
  let pen = PLAIN;
  for (let column = from; column < to && line?.getCell(column, cell);) {
    const style = styleOf(cell);
    if (style !== pen) drawn += pen = style;
    const fits = cell.getWidth() > 0 && column + cell.getWidth() <= to;
    drawn += (fits && cell.getChars()) || ' ';
    column += fits ? cell.getWidth() : 1;
  }
  return pen === PLAIN ? drawn : drawn + PLAIN;
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return PLAIN;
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

function usedWidth(buffer: IBuffer, row: number, columns: number): number {
  const line = buffer.getLine(row);
  const cell = buffer.getNullCell();
  for (let width = columns; width > 0 && line?.getCell(width - 1, cell); width--) {
    if (cell.getCode() !== 0 || cell.getWidth() === 0 || !cell.isBgDefault()) return width;
  }
  return 0;
}
