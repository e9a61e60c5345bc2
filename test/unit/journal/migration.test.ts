import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { simulate } from '../../../src/engine/reduce';
import { Journal } from '../../../src/journal/journal';
import { subfolders } from '../../../src/journal/run-folder';

const FIXTURES = join(projectRoot, 'test/fixtures/runs');
const PAUSE = [{ type: 'held', hold: 'paused' } as const];

function copyOf(fixture: string) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'plait-test-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const original = fs.readFileSync(join(FIXTURES, fixture, 'journal.jsonl'));
  const file = join(folder, 'journal.jsonl');
  fs.writeFileSync(file, original);
  return { file, original, backup: join(folder, 'journal.v1.jsonl') };
}

test.each(subfolders(FIXTURES).filter((name) => name.startsWith('0.1.0')))(
  'the run %s is the same before and after its first write, which keeps the old file',
  (fixture) => {
    const { file, original, backup } = copyOf(fixture);
    const { journal, run } = Journal.open(file)!;
    journal.repair();
    expect(fs.readFileSync(file).equals(original)).toBe(true);

    journal.append(PAUSE, 0);

    expect(fs.readFileSync(file, 'utf8')).toMatch(/^\{"format":2,/);
    expect(Journal.open(file)!.run).toEqual(simulate(run, PAUSE));
    expect(fs.readFileSync(backup).equals(original)).toBe(true);
  },
);

test('a crash before any file operation of the swap leaves a whole journal that goes on', () => {
  const { file, original, backup } = copyOf('0.1.0');
  const { journal, run } = Journal.open(file)!;
  const moments: { bytes: Buffer; kept: Buffer | null }[] = [];
  let looking = false;
  for (const name of [
    'openSync',
    'writeSync',
    'renameSync',
    'ftruncateSync',
    'fsyncSync',
  ] as const) {
    const real = fs[name] as (...args: unknown[]) => never;
    vi.spyOn(fs, name).mockImplementation((...args: unknown[]) => {
      if (!looking) {
        looking = true;
        const kept = fs.existsSync(backup) ? fs.readFileSync(backup) : null;
        moments.push({ bytes: fs.readFileSync(file), kept });
        looking = false;
      }
      return real(...args);
    });
  }
  syncBuiltinESMExports();
  try {
    journal.append(PAUSE, 0);
  } finally {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  }

  expect(new Set(moments.map(({ bytes }) => bytes.toString('utf8', 0, 11))).size).toBe(2);
  for (const { bytes, kept } of moments) {
    expect(bytes.equals(original) || kept?.equals(original)).toBe(true);
    fs.writeFileSync(file, bytes);
    Journal.open(file)!.journal.append(PAUSE, 0);
    expect(Journal.open(file)!.run).toEqual(simulate(run, PAUSE));
  }
});
