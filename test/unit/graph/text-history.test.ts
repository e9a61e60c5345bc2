import { expect, test } from 'vitest';
import { TextHistory } from '../../../webview/controls/text-history';

/** Types between `before` and `after`, in place of whatever was there. */
function type(history: TextHistory, letters: string, before = '', after = '') {
  for (let count = 1; count <= letters.length; count++) {
    const start = before + letters.slice(0, count);
    history.record({ text: start + after, caret: start.length }, 'insertText');
  }
}

function all(history: TextHistory, step: 'undo' | 'redo') {
  const texts: string[] = [];
  for (let state; (state = history.take(step));)
    texts.push(`${state.text.slice(0, state.caret)}|${state.text.slice(state.caret)}`);
  return texts;
}

test('typing is undone and redone by the word, back to the text that it replaced', () => {
  const history = new TextHistory('task-3');
  type(history, 'write tests');
  expect(all(history, 'undo')).toEqual(['write|', 'task-3|']);
  expect(all(history, 'redo')).toEqual(['write|', 'write tests|']);
});

test('typing elsewhere, deleting and pasting are steps of their own', () => {
  const history = new TextHistory('');
  type(history, 'bc');
  type(history, 'a', '', 'bc');
  history.record({ text: 'ab', caret: 2 }, 'deleteContentBackward');
  history.record({ text: 'a', caret: 1 }, 'deleteContentBackward');
  history.record({ text: 'ax', caret: 2 }, 'insertFromPaste');
  history.record({ text: 'axx', caret: 3 }, 'insertFromPaste');
  expect(all(history, 'undo')).toEqual(['a|x', 'a|', 'abc|', '|bc', '|']);
});

test('new typing ends redo, and a text from elsewhere ends both', () => {
  const history = new TextHistory('');
  type(history, 'one two');
  history.take('undo');
  type(history, 's', 'one');
  history.follow('ones');
  expect(history.canRedo).toBe(false);
  expect(history.take('undo')?.text).toBe('one');
  history.follow('other');
  expect([history.take('undo'), history.take('redo')]).toEqual([null, null]);
});
