import { expect, test } from 'vitest';
import { isAlive, note, stateOf, useProject, waitFor, writer } from '../../support/project';

const defaults = { env: { COLOUR: 'default-colour' } };

test('defaults.env reaches finalCheck and its setup, also on a new runner', async () => {
  const project = useProject({
    defaults,
    workspace: { setup: note('setup $PLAIT_TASK $COLOUR') },
    finalCheck: note('check $COLOUR'),
    tasks: [writer('a', [], { review: true, env: { COLOUR: 'own-colour' } })],
  });
  const final = ['check default-colour', 'setup @integration default-colour'];
  await project.run(3);
  project.newNotes();

  await project.decide(0, 'accept', 'a');
  expect(project.newNotes()).toEqual(final);

  await project.plait('shutdown');
  project.commit({ 'later.txt': 'later\n' });
  await project.json(0, 'sync', 'flow');
  expect(project.newNotes()).toEqual(final);
  expect(project.read('.git/plait/runs/flow/1/journal.jsonl')).not.toContain('default-colour');
});

test('defaults.env reaches the finalCheck of a shared workspace', async () => {
  const project = useProject({
    defaults,
    executionMode: 'shared-workspace',
    finalCheck: note('$COLOUR'),
    tasks: [writer('a')],
  });
  await project.run();

  expect(project.notes()).toEqual(['a', 'default-colour']);
});

const hang = `${note('$$')}; ${waitFor('never')}`;

test.each([
  ['finalCheck', { finalCheck: hang }],
  [
    'its setup',
    { finalCheck: 'true', workspace: { setup: `test $PLAIT_TASK = a || { ${hang}; }` } },
  ],
])('defaults.timeout ends %s, also on a new runner', async (_, fields) => {
  const project = useProject({
    ...fields,
    defaults: { timeout: '2s' },
    tasks: [{ id: 'a', run: 'touch a.txt', timeout: 'none', review: true }],
  });
  await project.run(3);
  await project.plait('shutdown');

  const { integration } = await project.decide(1, 'accept', 'a');

  expect(stateOf(integration)).toBe('failed/timeout');
  expect(project.notes().map(Number).filter(isAlive)).toEqual([]);
});
