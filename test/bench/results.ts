import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { projectRoot } from '../../scripts/tools/paths';

const TABLE = join(projectRoot, 'test', 'artifacts', 'benchmarks.md');

type Unit = 'ms' | 'MB' | 'calls' | '%';
interface Figure {
  what: string;
  value: number;
  unit?: Unit;
}

const amount = (value: number, unit: Unit = 'ms') =>
  `${value.toLocaleString('en', { maximumFractionDigits: value < 20 ? 1 : 0 })} ${unit}`;

/** A figure whose target is a multiple of its baseline. */
export function reportRatio({ what, value, unit }: Figure, baseline: Figure, atMost: number) {
  const ratio = value / baseline.value;
  const measured = `${amount(value, unit)} (${ratio.toFixed(2)}×)`;
  addRow(what, measured, baseline, `${Number(atMost.toFixed(2))}×`, ratio <= atMost);
}

/** A figure with a target of its own. */
export function reportLimit({ what, value, unit }: Figure, under: number, baseline?: Figure) {
  addRow(what, amount(value, unit), baseline, amount(under, unit), value < under);
}

function addRow(what, measured, baseline: Figure | undefined, target, met: boolean) {
  const beside = baseline ? `${baseline.what}: ${amount(baseline.value, baseline.unit)}` : '';
  const cells = [what, measured, beside, target, met ? 'yes' : '**no**'];
  appendFileSync(TABLE, `| ${cells.join(' | ')} |\n`);
}

export function percentile(values: number[], fraction: number) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * fraction)]!;
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measurement. They take turns, so that noise falls on all alike. */
export async function takeTurns(rounds: number, ...measures: (() => number | Promise<number>)[]) {
  const values = measures.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, measure] of measures.entries()) values[i]!.push(await measure());
  }
  return values.map(median);
}

/** The median time of each piece of work. */
export function compare(rounds: number, ...works: (() => unknown)[]) {
  return takeTurns(rounds, ...works.map((work) => () => timed(work)));
}

export default function printTableAtTheEnd() {
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${process.platform}, Node ${process.versions.node}`;
  mkdirSync(dirname(TABLE), { recursive: true });
  writeFileSync(TABLE, `${machine}\n\n| What | Measured | Baseline | Target | Met |\n`);
  appendFileSync(TABLE, '| --- | --- | --- | --- | --- |\n');
  return () => console.log(readFileSync(TABLE, 'utf8'));
}
