import { expect, test } from 'vitest';
import { MAX_ARGUMENT_BYTES, MAX_ENV_BYTES } from '../../../src/workflow/limits';
import { note, useProject } from '../../support/project';

/** Each command and variable is `extra` bytes longer than the longest that is allowed. */
function workflowWith(extra: number) {
  const padded = (start: string, less = 0) =>
    `${start} #é`.padEnd(MAX_ARGUMENT_BYTES - 1 - less + extra, 'x');
  const filling = MAX_ENV_BYTES - 7 * (MAX_ARGUMENT_BYTES + 9) - 'H='.length - 9;
  const seven = Array.from('ABCDEFG', (name) => [name, 'x'.repeat(MAX_ARGUMENT_BYTES - 2)]);
  return {
    defaults: { env: Object.fromEntries(seven) },
    workspace: { setup: padded('true') },
    finalCheck: padded(note('final')),
    tasks: [
      {
        id: 'a',
        run: padded(note('${#A} ${#H}')),
        check: padded(`true\n${note('check')}`, 'set -e; '.length),
        env: { H: 'x'.repeat(filling + extra) },
      },
      { id: 'b', run: 'true', env: { A: padded('', 'A='.length) } },
    ],
  };
}

test('the longest commands and variables that are valid do run, and no longer one is valid', async () => {
  const project = useProject(workflowWith(0));
  await project.run();
  expect(project.notes()).toEqual(['131069 131005', 'check', 'final']);

  project.workflow(workflowWith(1));
  type Validation = { diagnostics: { code: string; message: string }[] };
  const { diagnostics } = await project.json<Validation>(2, 'validate', 'flow');
  expect(diagnostics.map(({ code, message }) => `${code}: ${message.split(' ')[1]}`)).toEqual([
    ...Array<string>(4).fill('limit: command'),
    'limit: variables',
    'limit: variable',
  ]);
});
