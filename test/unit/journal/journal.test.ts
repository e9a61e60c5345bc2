import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { statusOf } from '../../../src/engine/status';
import { Journal } from '../../../src/journal/journal';
import { agentTask, EngineRig, HEADER } from '../../support/engine-rig';

/** A finished run of one task, written as the runner would. */
function recordedRun() {
  const folder = mkdtempSync(join(tmpdir(), 'plait-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'journal.jsonl');
  const rig = new EngineRig([agentTask('数据')]);
  rig.finish('数据');
  const [first, ...rest] = rig.history;
  Journal.create(file, HEADER, first!);
  const { journal } = Journal.open(file)!;
  for (const events of rest) journal.append(events, 0);
  return { file, rig, bytes: readFileSync(file) };
}

test('a journal replays to the state that was recorded', () => {
  const { file, rig } = recordedRun();
  expect(statusOf(Journal.open(file)!.run, rig.input)).toEqual(rig.status());
});

test('cut at any byte, it opens at the last whole entry', () => {
  const { file, rig, bytes } = recordedRun();
  for (let length = 0; length <= bytes.length; length++) {
    const cut = bytes.subarray(0, length);
    writeFileSync(file, cut);
    const entries = cut.toString('latin1').split('\n').length - 1;
    expect(Journal.open(file)?.run.revision ?? 0).toBe(rig.history.slice(0, entries).flat().length);
  }
});

test('writing goes on after the last whole entry', () => {
  const { file, bytes } = recordedRun();
  writeFileSync(file, bytes.subarray(0, -10));
  Journal.open(file)!.journal.append([{ type: 'held', hold: 'paused' }], 0);
  expect(Journal.open(file)!.run.hold).toBe('paused');
});

test('any changed byte is reported with its line, and the file is left alone', () => {
  const { file, bytes } = recordedRun();
  const formatEnd = bytes.indexOf(',');
  const damage = fc.tuple(
    fc.integer({ min: formatEnd + 1, max: bytes.length - 2 }),
    fc.integer({ min: 1, max: 255 }),
  );
  fc.assert(
    fc.property(damage, ([position, flip]) => {
      const damaged = Buffer.from(bytes);
      damaged[position]! ^= flip;
      writeFileSync(file, damaged);
      const line = bytes.subarray(0, position).toString('latin1').split('\n').length;
      expect(() => Journal.open(file)).toThrow(`damaged at line ${line} `);
      expect(readFileSync(file).equals(damaged)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('with lines lost, repeated, moved or mixed with noise, it opens at a state that was, or says where not', () => {
  const { file, rig, bytes } = recordedRun();
  const lines = bytes.toString().split(/(?<=\n)/);
  const noise = fc.oneof(fc.string({ unit: 'binary' }), fc.json(), fc.constant('['.repeat(1e5)));
  const line = fc.oneof(
    fc.constantFrom(...lines),
    noise.map((text) => `${text}\n`),
  );
  const damage = fc.tuple(fc.nat(lines.length), fc.nat(3), fc.array(line, { maxLength: 3 }));
  fc.assert(
    fc.property(damage, ([at, removed, added]) => {
      const damaged = lines.toSpliced(at, removed, ...added);
      writeFileSync(file, damaged.join(''));
      const wrong = damaged.findIndex((each, i) => each !== lines[i]);
      if (wrong !== -1) {
        expect(() => Journal.open(file)).toThrow(`damaged at line ${wrong + 1} `);
        return;
      }
      const events = rig.history.slice(0, damaged.length).flat();
      expect(Journal.open(file)?.run.revision ?? 0).toBe(events.length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a newer format asks for a newer Plait', () => {
  const { file, bytes } = recordedRun();
  writeFileSync(file, bytes.toString().replace('"format":2', '"format":3'));
  expect(() => Journal.open(file)).toThrow(/newer Plait \(format 3/);
});

test('so does a sound line with an event that this version does not know', () => {
  const { file } = recordedRun();
  Journal.open(file)!.journal.append([{ type: 'invented-later' } as never], 0);
  expect(() => Journal.open(file)).toThrow(/newer Plait/);
});
