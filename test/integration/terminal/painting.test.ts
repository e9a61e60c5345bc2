import type { Terminal } from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { internalsOf } from '../../../src/terminal/screen/internals';
import { Screen } from '../../../src/terminal/screen/screen';
import { WholeSequences } from '../../../src/terminal/screen/sequences';
import { newXterm } from './rig';

const size = { columns: 12, rows: 5 };
const controls = '0m 1m 2m 22m 7m 31m 38;5;22m 44m H 3;4H 2;11H A K J 2J 2;4r r ?25l ?25h'
  .concat(' ?1049h ?1049l ?1002;1006h ?2004h ?1h')
  .split(' ')
  .map((control) => `\x1b[${control}`);
const pieces = ['a', 'word ', '123456789012', '漢', 'e\u0301', '\r\n', '\r', '\x1b]2;title\x1b\\'];
const output = fc
  .array(fc.constantFrom(...controls, ...pieces, ...pieces), { maxLength: 30, size: 'max' })
  .map((parts) => parts.join(''));

/** What a person sees of a terminal, and what decides how it takes the next key or output. */
function stateOf(xterm: Terminal) {
  const buffer = xterm.buffer.active;
  const { buffers, coreService, coreMouseService } = internalsOf(xterm);
  const cellAt = (x: number, y: number) => {
    const cell = buffer.getLine(buffer.baseY + y)!.getCell(x)!;
    if (cell.getWidth() === 0) return '';
    const look = [cell.getFgColor(), cell.isBold(), cell.isDim(), cell.isInverse()];
    const chars = cell.getChars().trim();
    return `${chars}:${cell.getBgColor()}${chars && look.join()}`;
  };
  return {
    cells: Array.from({ length: size.rows }, (_, y) =>
      Array.from({ length: size.columns }, (_, x) => cellAt(x, y)).join(' '),
    ),
    cursor: [buffer.type, buffer.cursorX, buffer.cursorY, coreService.isCursorHidden],
    region: [buffers.active.scrollTop, buffers.active.scrollBottom],
    modes: [xterm.modes, coreMouseService.activeEncoding],
  };
}

test('a paint at any moment, over any earlier state, gives the screen that was there all along', () => {
  const property = fc.property(output, fc.nat(), output, (data, position, earlier) => {
    const cut = position % (data.length + 1);
    const screen = new Screen(() => undefined);
    const sequences = new WholeSequences();
    screen.resize(size);
    screen.write(sequences.next(data.slice(0, cut)));
    const late = newXterm(size.columns, size.rows);
    internalsOf(late).writeSync(earlier + screen.paint({ withHistory: true }));
    const allAlong = newXterm(size.columns, size.rows);
    internalsOf(allAlong).writeSync(`\r${data.slice(0, cut)}`);
    expect(stateOf(late)).toEqual(stateOf(allAlong));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
