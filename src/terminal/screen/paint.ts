import type { Terminal } from '@xterm/headless';
import { drawCells, drawRows, styleOf } from './cells';
import { internalsOf } from './internals';
import { RESET_MODES, type Modes } from './modes';
import { CSI, ESC } from './sequences';

export const LEAVE_ALTERNATE = `${RESET_MODES}${CSI}?1049l`;
const BLANK_SCREEN = `${LEAVE_ALTERNATE}${RESET_MODES}${CSI}H${CSI}2J`;

/** What makes a terminal of the same size, in whatever state, show and behave as `xterm` does. */
export function paint(xterm: Terminal, modes: Modes, withHistory: boolean): string {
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
