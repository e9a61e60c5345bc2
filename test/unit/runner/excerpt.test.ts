import { expect, test } from 'vitest';
import { excerptOf } from '../../../src/runner/steps/excerpt';

const noise = (count) => Array.from({ length: count }, (_, i) => `passed ${i}`);

test('short output stays whole', () => {
  expect(excerptOf('one\ntwo\n')).toBe('one\ntwo');
});

test('long output keeps its start, its end, and an early failure with what follows it', () => {
  const output = [
    ...noise(500),
    ...noise(500).map((name) => ` ✓ reports an error: ${name}`),
    'FAIL adds',
    'expected 4',
    ...noise(5000),
    'x'.repeat(9000),
    'Done.',
  ];
  const excerpt = excerptOf(output.join('\n'));
  expect(excerpt).toMatch(/^passed 0\n[^✓]*\[…\]\nFAIL adds\nexpected 4\n[^]*\[…\][^]*Done\.$/);
  expect(excerpt.length).toBeLessThan(2000);
});
