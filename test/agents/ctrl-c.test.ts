// Windows has no signal that asks a program to end, so these keys are all that Plait has there.
import { describe, test } from 'vitest';
import { say } from '../../scripts/tools/replies';
import { pressCtrlC } from '../../src/terminal/interrupt';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { heldReply, setUp } from './rig';

describe.each(NATIVE_NAMES)('Ctrl-C makes %s exit', (name) => {
  test.for(['in a turn', 'idle'])('%s', { timeout: 60_000 }, async (state, context) => {
    const reply = state === 'idle' ? say('All there.') : heldReply().reply;
    const rig = await setUp(name, () => reply, { context });
    const task = await rig.start({ prompt: null });
    await task.sees(/[❯›]/);
    await task.send('Do the task.');
    await rig.asked(1);
    if (state === 'idle') await task.sees('All there.');

    await pressCtrlC(task.press);

    context.expect(await task.ended).toMatchObject({ kind: 'failed', reason: 'exit' });
  });
});
