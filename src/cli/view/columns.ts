import stringWidth from 'string-width';

/** Pads each column to its widest cell. `string-width` loads slowly, so this is not in text.ts. */
export function alignColumns(rows: string[][]): string[] {
  const widths: number[] = [];
  const measured = rows.map((row) => row.map((cell) => ({ cell, width: stringWidth(cell) })));
  for (const row of measured) {
    row.forEach(({ width }, i) => (widths[i] = Math.max(widths[i] ?? 0, width)));
  }
  return measured.map((row) =>
    row
      .map(({ cell, width }, i) => cell + ' '.repeat((widths[i] ?? 0) - width))
      .join('  ')
      .trimEnd(),
  );
}
