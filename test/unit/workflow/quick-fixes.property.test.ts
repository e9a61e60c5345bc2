import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCycle } from '../../../src/workflow/graph';
import { withoutHints } from '../../../src/workflow/model';
import { parseWorkflow } from '../../../src/workflow/parse';
import { fixesOf } from './fixing';
import { SAMPLES } from './samples';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 14);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 40);

/** With ids and keys that are close to one another, so that a wrong guess is at hand. */
const CLOSE = `defaults: { agent: claude, mode: acceptEdits, timeout: 30m }
tasks:
  - id: step1 # first
    prompt: "Fix this: issue #12"
    outputs: [a.md, b.md]
    review: true
  - id: step2
    needs: [step1] # why
    model: opus
    prompt: Read a.md
    check: "[ -f x ]"
  - id: test
    needs: [step1, step2]
    run: |
      make
      make test
  - id: tests
    needs:
      - test # the others
      - step2
    title: "Last: all"
    run: make all
`;

const FILES = {
  'close.yaml': CLOSE,
  'tidy.yaml': SAMPLES['tidy.yaml'].replaceAll('\n', '\r\n'),
  'anchored.yaml': SAMPLES['anchored.yaml'],
  'spaces.json': SAMPLES['spaces.json'],
  'commented.json': SAMPLES['commented.json'],
};

const KEYS = ['cmd', 'cwd', 'if', 'note', 'role', 'time', 'name', 'prompts', 'command', 'deps'];
const WORD = /\w{3,}/g;

/** Each replaces one match. `n` chooses among its ways. */
const DAMAGE: [RegExp, (found: string, n: number) => string][] = [
  [WORD, (word, n) => word.slice(0, n % word.length) + word.slice((n % word.length) + 1)],
  [WORD, (word) => word.replace(/(.)(.)$/, '$2$1')],
  [WORD, (word, n) => word + 's2e'.charAt(n % 3)],
  [/\w+(?="?:)/g, (_, n) => KEYS[n % KEYS.length]!],
  [/^ +"?\w+"?: .*\r?\n/gm, (line, n) => (n % 2 ? '' : line + line.replace(/\w+/, '$&s'))],
  [/, /g, () => ' '],
  [/(?<=: )(".*"|\[.*\])/g, (value) => value.slice(1, -1)],
  [/(?<=\d)[mh]\b/g, () => ''],
];

const damage = fc.tuple(fc.constantFrom(...DAMAGE), fc.nat(999), fc.nat(999));

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

test.each(Object.entries(FILES))(
  'every fix of a damaged %s leaves fewer problems and loses nothing',
  async (_, sample) => {
    let offered = 0;
    const damages = fc.array(damage, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(damages, async (steps) => {
      let text = sample;
      for (const [[pattern, change], which, n] of steps) {
        const matches = [...text.matchAll(pattern)];
        const match = matches[which % matches.length];
        if (!match) continue;
        const end = match.index + match[0].length;
        text = text.slice(0, match.index) + change(match[0], n) + text.slice(end);
      }
      const before = parseWorkflow(text);
      const fixes = await fixesOf(text);
      offered += fixes.length;

      for (const { title, fixed, diagnostic, preferred } of fixes) {
        const story = `${title}, on line ${diagnostic.line} of\n${text}\ngave\n${fixed}`;
        const after = parseWorkflow(fixed);
        const rivals = fixes.filter((other) => other.diagnostic === diagnostic);
        if (preferred) expect(rivals, story).toHaveLength(1);
        for (const comment of text.match(/(#|\/\/) \w[\w ]*/g) ?? []) {
          expect(fixed, story).toContain(comment.trimEnd());
        }
        expect(count(fixed, /\w+/g), story).toBeGreaterThanOrEqual(count(text, /\w+/g));
        if (!before.written && after.written) continue;

        const problems = ({ diagnostics }: typeof before) =>
          (diagnostic.severity === 'hint' ? diagnostics : withoutHints(diagnostics)).length;
        expect(problems(after), story).toBeLessThan(problems(before));
        if (!before.partial) continue;
        const { tasks } = before.partial;
        if (!findCycle(tasks)) expect(findCycle(after.partial!.tasks), story).toBeNull();
        for (const { id, dependencies, fields } of tasks) {
          const kept = after.partial!.tasks.find((task) => task.id === id)!;
          const known = dependencies.filter((other) => tasks.some((task) => task.id === other));
          expect(kept.dependencies, story).toEqual(expect.arrayContaining(known));
          expect(kept.dependencies.length, story).toBeGreaterThanOrEqual(dependencies.length);
          const changed = Object.keys(fields).filter(
            (key) => JSON.stringify(kept.fields[key]) !== JSON.stringify(fields[key]),
          );
          expect(changed.length, story).toBeLessThanOrEqual(1);
          expect(Object.keys(kept.fields), story).toEqual(expect.arrayContaining(changed));
        }
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: CASES });
    expect(offered).toBeGreaterThan(CASES / 10);
  },
);
