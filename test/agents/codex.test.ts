import { readFile } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import { expect, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../scripts/tools/models/scripted-model';
import {
  rateLimit,
  say,
  shell,
  shellNeedingApproval,
  subagent,
  tool,
} from '../../scripts/tools/replies';
import { heldReply, inTurn, setUp, WRITE_LATE } from './rig';

const MODES: [string | null, object][] = [
  [null, { sandbox_policy: { type: 'workspace-write' }, approval_policy: 'on-request' }],
  ['yolo', { sandbox_policy: { type: 'danger-full-access' }, approval_policy: 'never' }],
  ['auto', { sandbox_policy: { type: 'workspace-write' }, approvals_reviewer: 'auto_review' }],
  [
    'sandbox=read-only,ask-for-approval=never,search=false',
    { sandbox_policy: { type: 'read-only' }, approval_policy: 'never' },
  ],
  [
    'sandbox=workspace-write,ask-for-approval=on-request,approvals_reviewer=user,network_access=true,search=true',
    { sandbox_policy: { network_access: true }, approvals_reviewer: 'user' },
  ],
];

test('each form of mode is in force, whatever mode the session had before', async () => {
  const rig = await setUp('codex', inTurn());
  for (const [mode] of MODES) {
    const resume = rig.model.requests[0]?.sessionId ?? null;
    expect(await rig.run({ mode, resume })).toMatchObject({ kind: 'finished' });
  }
  const [rollout] = await glob('.codex/sessions/**/*.jsonl', { cwd: rig.home, absolute: true });
  const rows = (await readFile(rollout!, 'utf8'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const contexts = rows.filter(({ type }) => type === 'turn_context').map(({ payload }) => payload);
  expect(contexts).toMatchObject(MODES.map(([, context]) => context));
});

test("an approval that Codex's own reviewer gives needs no person", async () => {
  const rig = await setUp('codex', inTurn(shellNeedingApproval('touch approved.txt')));
  const task = await rig.start({ mode: 'auto' });
  expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
  expect([rig.has('approved.txt'), task.ids.length, task.attentions]).toEqual([true, 1, []]);
});

test('a question that does not wait for its answer still needs one', async () => {
  const questions = [{ title: 'Which colour?', options: ['Red', 'Blue'] }];
  const script = inTurn(
    tool('request_user_input_async', { questions }),
    say('Asked.'),
    say('Blue it is.'),
  );
  const task = await (await setUp('codex', script)).start();
  await task.needs('question', 'Which colour?');
  await task.send('The second.');
  expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Blue it is.' });
});

test('a limit that cuts off a subagent after the main turn is a limit', async () => {
  const helper = heldReply();
  const main = inTurn(subagent('Help.'), say('Handed over.'));
  const rig = await setUp('codex', (request) => (request.subagent ? helper.reply : main(request)));
  const task = await rig.start();
  await task.sees('Worked for');
  helper.give(rateLimit());
  expect(await task.ended).toMatchObject({ kind: 'limited' });
});

const fromCode = (call: string) => tool('exec', `text(await tools.${call})`);

test.each([
  [
    'a forked subagent',
    null,
    tool('collaboration.spawn_agent', { task_name: 'fork', message: 'Help.' }),
  ],
  [
    "an older model's subagent",
    'gpt-5.6-luna',
    fromCode(`multi_agent_v1__spawn_agent({ message: 'Help.' })`),
  ],
])('%s holds the task open', async (_, model, reply) => {
  const help = heldReply();
  const rig = await setUp('codex', (request) => {
    if (!request.subagent) return inTurn(reply)(request);
    return request.latest.includes('Help.') ? help.reply : say('Helped.');
  });
  // This user has already declined the offer of the older model's successor.
  await rig.configureCodex(
    (toml) => `${toml}[notice.model_migrations]\n"gpt-5.6-luna" = "gpt-6-luna"\n`,
  );
  const task = await rig.start({ model });
  await task.sees('Done.');
  await task.keepsRunning();
  help.give(shell('echo late > late.txt'));
  const end = await task.ended;
  expect(end).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
  expect(end.usage.outputTokens).toBe(rig.model.requests.length * TOKENS_PER_REPLY.output);
  expect(rig.has('late.txt')).toBe(true);
});

test('a command started from code holds the task open', async () => {
  const command = fromCode(`exec_command({ cmd: '${WRITE_LATE}', yield_time_ms: 250 })`);
  const rig = await setUp('codex', inTurn(command));
  const task = await rig.start();
  await task.isHeldOpen();
  await rig.open();
  const end = await task.ended;
  expect(end).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
  expect(end.usage.outputTokens).toBe(rig.model.requests.length * TOKENS_PER_REPLY.output);
  expect(rig.has('late.txt')).toBe(true);
});
