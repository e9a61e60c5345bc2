import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { DoctorReport } from '../../../src/protocol/replies';
import {
  note,
  stateOf,
  taskIn,
  useProject,
  waitFor,
  writer,
  type Project,
} from '../../support/project';

const PROMPT = '${{ prompt }}';

/** An agent that records its prompt, which the script has as `$1`. */
const agent = (script: string, more: object = {}) => ({
  command: ['sh', '-c', `printf '%s\\0' "$1" >> "$NOTES/prompts"\n${script}`, 'sh', PROMPT],
  ...more,
});

function promptsOf({ notesFolder }: Project) {
  const file = join(notesFolder, 'prompts');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\0').slice(0, -1) : [];
}

const oneTask = (mine: object, task: object = {}) => ({
  agents: { mine },
  tasks: [{ id: 'a', agent: 'mine', prompt: 'Write it.', ...task }],
});

test("a program of the repository runs in the task's terminal, and its arguments stay text", async () => {
  const prompt = `"Quoted" $(touch no) \`touch no\`; \\ $& \${{ prompt }}\nSecond line`;
  const command = ['./bin/agent', '', PROMPT, `--say=${PROMPT}`, "${{ '${{' }}", 7];
  const script = `#!/bin/sh\ntest -t 0 && test -t 1 && printf '<%s>' "$@" > args; echo All written.`;
  const project = useProject(
    {
      agents: { 'My-Agent': { command } },
      defaults: { agent: 'my_agent' },
      tasks: [
        { id: 'install', run: 'mkdir bin; cp script bin/agent; chmod +x bin/agent' },
        { id: 'a', dependencies: ['install'], prompt },
      ],
    },
    { script },
  );

  const status = await project.run();

  expect(project.integrated(status).args).toBe(`<><${prompt}><--say=${prompt}><\${{><7>`);
  expect(taskIn(status, 'a')).toMatchObject({ agent: 'My-Agent', lastMessage: 'All written.' });
  expect((await project.plait('history', 'flow', 'a')).stdout).toMatch(
    /session My-Agent(?! that did not)/,
  );
});

test('a prompt is never read as an option', async () => {
  const project = useProject(oneTask(agent('touch made'), { prompt: '--yolo' }));
  await project.run();
  expect(promptsOf(project)).toEqual([' --yolo']);
});

test('a follow-up is a new launch, told the prompt and the message, also after a failure', async () => {
  const script = `case "$1" in
    *'Add a title.'*) echo title >> text;;
    *'too short'*) test -e "$NOTES/online" || { echo No network; exit 7; }; echo long >> text;;
    *) echo short > text;;
  esac`;
  const check = 'grep -q long text || { echo too" "short; exit 1; }';
  const project = useProject(oneTask(agent(script), { check, review: true }));

  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'exit',
    message: expect.stringMatching(/^mine exited with code 7 .*No network$/s),
  });
  project.open('online');
  expect(stateOf(taskIn(await project.run(3), 'a'))).toBe('review/requested');
  await project.decide(3, 'revise', 'a', '-m', 'Add a title.');
  const status = await project.decide(0, 'accept', 'a');

  expect(project.integrated(status).text).toBe('short\nlong\ntitle\n');
  const [first, fix, fixAgain, revision, ...others] = promptsOf(project);
  expect([first, fixAgain, others]).toEqual(['Write it.', fix, []]);
  expect(fix).toMatch(/^Write it\.\n\nAn earlier session began.*too short/s);
  expect(revision).toMatch(/^Write it\..*Add a title\./s);
});

test('a program that exits with 0 when it is stopped is not done, and goes on from its work', async () => {
  const script = `trap 'exit 0' TERM HUP INT; echo step >> text; ${note()}; ${waitFor('go')}`;
  const project = useProject(oneTask(agent(script)));
  await project.run(0, '--detach');
  await project.noted('a');
  await project.json(0, 'stop', 'flow');
  expect(stateOf(taskIn(await project.untilTask('a', 'stopped/user'), 'a'))).toBe('stopped/user');

  project.open('go');
  expect(project.integrated(await project.run()).text).toBe('step\nstep\n');
  expect(promptsOf(project)[1]).toMatch(/^Write it\.\n\nAn earlier session began/);
});

test('after Ctrl-C, an exit with 0 waits for the person', async () => {
  const script = `trap 'exit 0' INT; echo half > text; echo Ready; ${waitFor('never')}`;
  const project = useProject(oneTask(agent(script)));
  await project.run(0, '--detach');
  await project.untilTask('a', 'running/agent');
  const { pty, text } = project.inTerminal('attach', 'flow', 'a');
  await expect.poll(text).toContain('Ready');
  pty.write('\x03');

  const task = taskIn(await project.untilTask('a', 'needs-input/your-turn'), 'a');
  expect(task.message).toContain('mine has exited');
  expect(project.integrated(await project.decide(0, 'finish', 'a')).text).toBe('half\n');
});

test('with doneWhen: finish, neither an exit nor a still screen ends the task', async () => {
  const project = useProject({
    agents: {
      stays: agent(`touch stays; echo Your turn; ${waitFor('never')}`, { doneWhen: 'finish' }),
      exits: agent('touch exits', { doneWhen: 'finish' }),
    },
    tasks: ['stays', 'exits'].map((id) => ({ id, agent: id, prompt: 'Work.' })),
  });
  await project.run(0, '--detach');
  await project.untilTask('stays', 'needs-input/your-turn');
  await project.untilTask('exits', 'needs-input/your-turn');

  await project.json(0, 'finish', 'flow', 'stays', '--when-idle');
  await project.untilTask('stays', 'accepted');
  const status = await project.decide(0, 'finish', 'exits');

  expect(project.integrated(status)).toMatchObject({ stays: '', exits: '' });
});

test('an agent that says that it is blocked stops for review, but not one that repeats its prompt', async () => {
  const prompt = 'Say PLAIT: blocked: no key, or else end with:\nPLAIT: blocked';
  const says = 'echo "PLAIT: blocked: the disk is full"; echo';
  const agents = {
    silent: agent(`touch s; ${says}`),
    before: agent(`touch b; ${says}; echo "$1"`),
    noisy: agent(`touch n; echo "$1"; ${says}; seq 1000`),
    echoing: agent('touch e; echo "$1" | fold -w 20; echo "Anything else?"'),
  };
  const tasks = Object.keys(agents).map((id) => ({ id, agent: id, prompt }));
  const blocked = { reason: 'blocked', message: expect.stringMatching(/^the disk is full/) };

  const status = await useProject({ agents, tasks }).run(3);

  expect(status.tasks).toMatchObject([blocked, blocked, blocked, { state: 'accepted' }]);
});

test('a reviewer gives its verdict in its output, and is asked again once its command changes', async () => {
  const flow = (script: string) => ({
    agents: { critic: agent(`echo "$1"; echo spoilt > a.txt; ${script}`) },
    tasks: [writer('a', [], { check: [{ agent: 'critic', prompt: 'Review it.' }] })],
  });
  const project = useProject(
    flow('echo PLAIT: pass > OK.md; cat OK.md; echo; echo I cannot tell.'),
  );
  expect(taskIn(await project.run(3), 'a').checks).toMatchObject([{ outcome: 'no-verdict' }]);

  project.workflow(flow('echo PLAIT: pass; exit 1'));
  expect(stateOf(taskIn(await project.run(1), 'a'))).toBe('failed/exit');

  project.workflow(flow('echo PLAIT: pass'));
  const status = await project.run();
  expect(project.integrated(status)['a.txt']).toBe('a\n');
  expect([project.notes(), promptsOf(project).length]).toEqual([['a'], 3]);
});

test('declared agents are candidates, and one of them judges', async () => {
  const judge = `echo "$1" | sed '/^Result B/q' | grep -q better && echo PLAIT: A || echo PLAIT: B`;
  const project = useProject({
    agents: {
      good: agent('echo good > text'),
      best: agent('echo better > text'),
      judge: agent(judge),
    },
    tasks: [
      {
        id: 'a',
        prompt: 'Write it.',
        candidates: [{ agent: 'good' }, { agent: 'best' }],
        choose: { agent: 'judge', prompt: 'Compare.' },
      },
    ],
  });
  expect(project.integrated(await project.run()).text).toBe('better\n');
});

test('a resolver is told the conflict again, with what it has left', async () => {
  const script = `case "$1" in *'not resolved yet'*) echo purple > colour;; esac`;
  const project = useProject({
    agents: { mine: agent(script) },
    mergeConflictAgent: { agent: 'mine' },
    tasks: ['red', 'blue'].map((id) => ({ id, run: `echo ${id} > colour` })),
  });
  expect(project.integrated(await project.run()).colour).toBe('purple\n');
  expect(promptsOf(project)[1]).toMatch(/^A git merge.*colour: it still has conflict markers/s);
});

test('its work is brought in line with a changed upstream, and it fixes a final check', async () => {
  const script = `case "$1" in *'final checks'*) touch fixed;; *) cp source copy;; esac`;
  const flow = (word: string) => ({
    agents: { mine: agent(script) },
    defaults: { agent: 'mine' },
    finalCheck: 'test -e fixed',
    finalFix: {},
    tasks: [
      { id: 'up', run: `echo ${word} > source` },
      { id: 'a', dependencies: ['up'], prompt: 'Copy it.' },
    ],
  });
  const project = useProject(flow('old'));
  await project.run();
  project.workflow(flow('new'));

  expect(project.integrated(await project.run())).toMatchObject({ copy: 'new\n', fixed: '' });
  expect(promptsOf(project)[2]).toMatch(/^Copy it\..*have changed upstream.*\+new/s);
});

test("a task of the board names an agent of the board's settings", async () => {
  const project = useProject();
  const agents = { usual: agent('touch usual'), other: agent('touch other') };
  project.write({ '.plait/board.yaml': JSON.stringify({ agents, defaults: { agent: 'usual' } }) });
  await project.json(0, 'board', 'create', 'One', '--check', 'true');
  await project.json(0, 'board', 'create', 'Two', '--agent', 'other');

  const status = await project.json(0, 'board', 'run');

  expect(project.integrated(status)).toMatchObject({ usual: '', other: '' });
});

test('a missing program is refused before anything starts, and a budget warns', async () => {
  const flow = (program: string) => ({
    agents: { mine: { command: [program, PROMPT] } },
    budget: { tokens: 1000 },
    tasks: [
      writer('first'),
      { id: 'a', dependencies: ['first'], forEach: ['x'], agent: 'mine', prompt: 'made' },
    ],
  });
  const project = useProject(flow('no-such-agent'));
  expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
    code: 'agent-missing',
    message: 'mine (`no-such-agent`) was not found.',
  });
  expect(project.notes()).toEqual([]);

  project.workflow(flow('touch'));
  const { code, stderr } = await project.plait('run', 'flow');
  expect([code, stderr]).toEqual([0, expect.stringContaining('mine reports no usage')]);
});

test.each([
  ['claude', '2.1.99 (Claude Code)', 'claude update'],
  ['codex', 'codex-cli 0.142.3', 'codex update'],
  ['opencode', '0.9.0', 'opencode-ai@latest'],
])('%s, when it is too old, is refused before anything starts', async (name, version, remedy) => {
  const tasks = [
    writer('first'),
    { id: 'a', dependencies: ['first'], agent: name, prompt: 'Work.' },
  ];
  const project = useProject({ tasks });
  const bin = join(project.root, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, name), `#!/bin/sh\necho '${version}'`, { mode: 0o755 });
  project.env[`PLAIT_${name.toUpperCase()}_PATH`] = join(bin, name);

  const { ok, agents } = await project.json<DoctorReport & { ok: boolean }>(0, 'doctor');
  const report = agents.find((it) => it.name === name)!;
  expect([ok, report.remedy]).toEqual([false, expect.stringContaining('too old')]);
  expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
    code: 'agent-too-old',
    message: expect.stringContaining(`Plait needs ${report.minimumVersion} or later`),
    remedy: expect.stringContaining(remedy),
  });
  project.workflow({ mergeConflictAgent: { agent: name }, tasks: [writer('a'), writer('b')] });
  expect((await project.refusal(1, 'run', 'flow')).code).toBe('agent-too-old');
  expect(project.notes()).toEqual([]);
});
