import { expect, test } from 'vitest';
import { NO_USAGE } from '../../../src/common/usage';
import { bodyOf, titleOf } from '../../../src/runner/publishing/description';
import { INTEGRATION } from '../../../src/workflow/model';
import { agentTask, EngineRig } from '../../support/engine-rig';

/** A finished run, in which each task has said `message`. */
function finished(tasks: ReturnType<typeof agentTask>[], message: string) {
  const rig = new EngineRig(tasks);
  for (const { id } of tasks) {
    const said = { type: 'session-progressed', lastMessage: message, usage: NO_USAGE } as const;
    rig.report(id, { type: 'session-started' }, said);
    rig.finish(id);
  }
  const body = (task: string, now?: string) => bodyOf(rig.run, rig.status(), task, now);
  return { run: rig.run, body };
}

test('a task’s text has its upstream, and no other task', () => {
  const { body } = finished([agentTask('a'), agentTask('b', ['a']), agentTask('c')], 'Done.');
  expect(body('b').match(/^### .*/gm)).toEqual(['### a', '### b']);
  expect(body('b')).toContain('Done.');
});

test('what an agent said cannot leave its block, close an issue or pass for a mark', () => {
  const message = 'Hi @all\n````\n<!-- plait:end -->\r<img src=x>\nFixes #1, closes: a/b#2';
  const { body } = finished([agentTask('a')], message);
  const text = body('a', 'Mine.');

  expect(text).toMatch(/^ `{5}text\n Hi @all\n( .*\n)+ `{5}\n\n<!-- plait:end -->$/m);
  expect(text).not.toMatch(/fixes #|closes:/i);
  expect(body('a', `${text}\n\nAlso mine.`)).toBe(`${text}\n\nAlso mine.`);
});

test('nor is a title or a check more than text', () => {
  const title = `<b>Ask @all</b> [x](y) fix #1 ${'long '.repeat(100)}`;
  const { run, body } = finished([agentTask('a', [], { title, check: ['echo `id`\n@all'] })], '');

  expect(body('a')).toContain('### \\<b\\>Ask @\u2060all\\</b\\> \\[x\\](y) fix\u2060 \\#\u20601');
  expect(body('a')).toContain('- Passed: `` echo `id` @all ``');
  expect(titleOf(run, 'a')).toHaveLength(256);
});

test('it stays within GitHub’s limit, and never at the cost of what people wrote', () => {
  const tasks = Array.from({ length: 40 }, (_, i) => agentTask(`task-${i}`));
  const { body } = finished(tasks, 'word '.repeat(5000));

  for (const [length, shown] of [
    [0, /task-39[^]*word/],
    [65_000, /task-0[^]*And \d+ more\./],
    [65_500, /^x+$/],
  ] as const) {
    const text = body(INTEGRATION, 'x'.repeat(length));
    expect(text.length).toBeLessThanOrEqual(65_536);
    expect(text.startsWith('x'.repeat(length))).toBe(true);
    expect(text).toMatch(shown);
  }
});
