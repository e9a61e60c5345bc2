import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { workflowJsonSchema } from '../../../src/workflow/json-schema';
import { TEMPLATES } from '../../../src/workflow/templates';
import { tasks, workflowOf } from './parsing';
import { SAMPLES } from './samples';

const validate = new Ajv({ allowUnionTypes: true }).compile(workflowJsonSchema());
const fits = (text: string) => validate(parseYaml(text));

test.each(TEMPLATES)(
  'the template "$label" is valid, also with its suggestions taken',
  (template) => {
    const text = template.write('Say "hi": #1', 'docs/搜索');
    const first = workflowOf(text).tasks[0]?.instruction;
    expect(first).toMatchObject({ text: expect.stringMatching(/^Goal: Say "hi": #1\n/) as string });
    const taken = text.replace(/^# (?=\w+: )/gm, '');
    expect(workflowOf(taken).finalCheck).toEqual(['npm test']);
    expect(fits(taken)).toBe(true);
  },
);

test('the JSON Schema takes clean files, and refuses wrong ones', () => {
  expect([SAMPLES['tidy.yaml'], SAMPLES['spaces.json']].map(fits)).toEqual([true, true]);
  const wrong = [
    'run: x',
    'id: a',
    'id: a, run: x, prompt: y',
    'id: a, run: x, titel: y',
    'id: a, run: x, agent: [claude]',
    'id: a, run: x, review: 1',
  ];
  expect(wrong.filter((task) => fits(tasks(task)))).toEqual([]);
});
