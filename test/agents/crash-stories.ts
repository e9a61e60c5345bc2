import { expect } from 'vitest';
import { say, shell } from '../../scripts/tools/replies';
import type { ModelRequest } from '../../scripts/tools/scripted-agents';
import { filesWith, task, type Story } from '../integration/faults/crash-story';
import { taskIn } from '../support/project';
import { MODES } from './rig';

const on = (agent: 'claude' | 'codex', more: object = {}) => ({
  agent,
  mode: MODES[agent],
  ...more,
});

/**
 * Runs the command, also once more after an interruption, and then ends the turn. A script decides
 * only by what its conversation holds, so a message that a crash has lost shows in the final files.
 */
function carryOut({ latest }: ModelRequest, command: string, words = 'Done.') {
  return latest.includes('has run') ? say(words) : shell(`${command}; echo has 'run'`);
}

/** A command check and then a reviewer each send the work back once. */
const fixing: Story = {
  finished: { a: 3 },
  answers: 2,
  script(request) {
    const { prompt, whole, latest } = request;
    if (prompt.startsWith('Review it.')) {
      const verdict = latest.includes('polite') ? 'PLAIT: pass' : 'Say please.\nPLAIT: fail';
      return carryOut(request, 'cat text; echo spoilt > junk', verdict);
    }
    if (whole.includes('Say please.')) return carryOut(request, 'echo polite > text');
    return carryOut(request, whole.includes('not accepted') ? 'echo rude > text' : 'touch text');
  },
  async tell(person, project) {
    const check = ['test -s text', on('codex', { prompt: 'Review it.' })];
    const a = on('claude', { id: 'a', prompt: 'Write the text.', check });
    project.workflow({ tasks: [a] });
    const status = await person.run('done');

    expect(taskIn(status, 'a').checks.map(({ outcome }) => outcome)).toEqual(['pass', 'pass']);
    expect(project.integrated(status)).toEqual(filesWith({ text: 'polite\n' }));
  },
};

/** An agent asks a question. A person opens its session, answers, and has it start again. */
const asking: Story = {
  finished: { a: 3 },
  script(request) {
    const colour = /Use (blue|green)/.exec(request.whole)?.[1];
    return colour ? carryOut(request, `echo ${colour} > colour`) : say('PLAIT: blocked: Which?');
  },
  async tell(person, project) {
    const a = on('claude', { id: 'a', prompt: 'Paint.' });
    project.workflow({ tasks: [a] });
    await person.run({ a: 'review/blocked' });
    await person.openAndFinish('a');
    await person.expectRest({ a: 'review/no-changes' });
    let status = await person.ask('revise', { task: 'a', message: 'Use blue.' }, 'done');
    expect(project.integrated(status).colour).toBe('blue\n');
    status = await person.ask('redo', { task: 'a', message: 'Use green.' }, 'done');

    expect(project.integrated(status)).toEqual(filesWith({ colour: 'green\n' }));
  },
};

/** Work is carried to a changed upstream that it conflicts with, and waits there for a budget. */
const updating: Story = {
  finished: { up: 2, a: 2 },
  script: (request) =>
    request.prompt.includes('conflicts with those changes')
      ? carryOut(request, 'echo both > text')
      : carryOut(request, 'echo mine > text; echo kept > kept'),
  async tell(person, project) {
    const flow = (text: string, more: object = {}) => ({
      tasks: [
        task('up', `echo ${text} > text`),
        on('codex', { id: 'a', dependencies: ['up'], prompt: 'Write.', ...more }),
      ],
    });
    project.workflow(flow('first'));
    await person.run('done');
    project.workflow(flow('second', { budget: { tokens: 1 } }));
    await person.run({ a: 'waiting/budget' }, { onUpstreamChange: 'keep' });
    project.workflow(flow('second'));
    const status = await person.run('done');

    expect(project.integrated(status)).toEqual(filesWith({ text: 'both\n', kept: 'kept\n' }, 'up'));
  },
};

/** An agent compares two candidates, and another resolves the winner's conflict. */
const judging: Story = {
  finished: { a: 2, b: 1 },
  answers: 1,
  script(request) {
    if (!request.prompt.startsWith('Prefer more.')) return carryOut(request, 'echo both > text');
    return say(`PLAIT: ${/score (\d)/.exec(request.prompt)![1] === '2' ? 'A' : 'B'}`);
  },
  async tell(person, project) {
    const choose = on('claude', { prompt: 'Prefer more.' });
    project.workflow({
      mergeConflictAgent: on('codex'),
      tasks: [
        task('a', 'echo "score $PLAIT_CANDIDATE" | tee score > text', { candidates: 2, choose }),
        task('b', 'echo b > text'),
      ],
    });
    const status = await person.run('done');

    expect(project.integrated(status)).toEqual(
      filesWith({ text: 'both\n', score: 'score 2\n' }, 'a', 'b'),
    );
  },
};

export const AGENT_STORIES = { fixing, asking, updating, judging };
