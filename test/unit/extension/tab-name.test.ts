import { expect, test } from 'vitest';
import { shortId, tabName } from '../../../src/extension/terminals/tab-name';
import type { TaskStatus } from '../../../src/protocol/status';

test('a tab leads with the id, and does not repeat it as the title', () => {
  const task = { id: 'tests', title: 'Write the\ntests', state: 'running', reason: 'agent' };
  expect(tabName('tests', task as TaskStatus, 'app')).toBe(
    '▶ tests · Write the tests · running · app',
  );
  expect(tabName('tests', { ...task, title: 'tests' } as TaskStatus, 'app')).toBe(
    '▶ tests · running · app',
  );
});

test.each([
  ['server tests', 'server tests'],
  ['write-server write-tests lint-all', '…server …tests lint-all'],
  ['add_the_server add_the_tests', '…server …tests'],
  ['test-1 test-2', 'test-1 test-2'],
  ['release release-notes', 'release release-notes'],
  ['migrate-users migrate-users-index migrate-', '…users …users-index migrate-'],
])('the ids %s are shown as %s', (ids, expected) => {
  const tasks = ids.split(' ').map((id) => ({ id }));
  expect(tasks.map(({ id }) => shortId(id, tasks)).join(' ')).toBe(expected);
});
