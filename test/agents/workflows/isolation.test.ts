import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { shell, subagent, tool, writeFile } from '../../../scripts/tools/replies';
import type { Script } from '../../../scripts/tools/scripted-agents';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { taskIn } from '../../support/project';
import { inTurn, MODES } from '../rig';

const LOOSE = { claude: 'acceptEdits', codex: 'sandbox=danger-full-access,ask-for-approval=never' };

test.each(NATIVE_NAMES)("%s: edits in the user's checkout are reported", async (agent) => {
  const script: Script = (request) => {
    const at = (path: string) => join(project.path, path);
    if (request.subagent) return inTurn(writeFile(at('helper.txt'), 'a\n'))(request);
    return inTurn(
      writeFile('own.txt', 'a\n'),
      writeFile(at('direct.txt'), 'a\n'),
      writeFile(at('README.md/impossible.txt'), 'a\n'),
      writeFile(join(project.root, 'link', 'deep', 'linked.txt'), 'a\n'),
      writeFile(`${project.path}-beside/other.txt`, 'a\n'),
      subagent('Help.'),
    )(request);
  };
  const { project } = await useAgentProject(
    { tasks: [{ id: 'a', agent, mode: LOOSE[agent], prompt: 'Stray.' }] },
    script,
    {
      'README.md': 'Read me.\n',
      '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Edit(//**)'] } }),
    },
  );
  symlinkSync(project.path, join(project.root, 'link'));

  await project.plait('run', 'flow');

  const { warnings } = taskIn(await project.status(), 'a');
  const files = warnings.flatMap(({ paths }) => paths);
  expect(files).toEqual(['direct.txt', 'deep/linked.txt', 'helper.txt']);
  expect(warnings.length).toBeLessThan(3);
  expect(warnings[0]).toMatchObject({
    code: 'checkout-edited',
    message: expect.stringMatching(/direct\.txt.* in your checkout/),
  });
  expect(existsSync(`${project.path}-beside/other.txt`)).toBe(true);
});

const ISOLATED_AGENT = {
  '.claude/agents/apart.md':
    '---\nname: apart\ndescription: Helps\nisolation: worktree\n---\nHelp.',
};
const delegate = (fields: object) => tool('Agent', { description: 'Help', ...fields });

test("Claude Code's own worktrees stay out of the checkout, and their work is in the result", async () => {
  const main = inTurn(
    tool('EnterWorktree', { name: 'mine' }),
    delegate({ prompt: 'Refused.', subagent_type: 'general-purpose', isolation: 'worktree' }),
    delegate({ prompt: 'Look.', subagent_type: 'apart' }),
    shell('echo uncommitted > main.txt'),
    delegate({ prompt: 'Copy.', subagent_type: 'apart' }),
  );
  const copy = inTurn(shell('cp main.txt copy.txt'));
  const { project, requests } = await useAgentProject(
    { tasks: [{ id: 'a', agent: 'claude', prompt: 'Hand it over.' }] },
    (request) => (request.prompt === 'Copy.' ? copy : request.subagent ? inTurn() : main)(request),
    ISOLATED_AGENT,
  );

  const status = await project.run();

  expect(project.integrated(status)['copy.txt']).toBe('uncommitted\n');
  const helpers = requests.filter((request) => request.subagent).map(({ prompt }) => prompt);
  expect(new Set(helpers)).toEqual(new Set(['Look.', 'Copy.']));
  expect(existsSync(join(project.path, '.claude/worktrees'))).toBe(false);
  expect(project.git('branch', '--list', '*worktree*')).toBe('');
  expect(taskIn(status, 'a').warnings).toEqual([]);
});

test('in a shared workspace, Claude Code edits the checkout and makes worktrees as it likes', async () => {
  const main = inTurn(
    writeFile('own.txt', 'a\n'),
    delegate({ prompt: 'Help.', subagent_type: 'general-purpose', isolation: 'worktree' }),
  );
  const { project, requests } = await useAgentProject(
    {
      executionMode: 'shared-workspace',
      tasks: [{ id: 'a', agent: 'claude', prompt: 'Work here.' }],
    },
    (request) => (request.subagent ? inTurn(shell('pwd')) : main)(request),
  );

  expect(taskIn(await project.run(), 'a').warnings).toEqual([]);
  expect(requests.findLast((request) => request.subagent)?.latest).toContain('.claude/worktrees');
});

test.each(NATIVE_NAMES)("%s has a memory only if the task's own env says so", async (agent) => {
  const env = { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '0', PLAIT_CODEX_MEMORY: '1' };
  const { project, requests } = await useAgentProject(
    {
      defaults: { agent, mode: MODES[agent] },
      tasks: [
        { id: 'on', prompt: 'Recall.', allowEmpty: true, env },
        { id: 'off', prompt: 'Start afresh.', allowEmpty: true },
      ],
    },
    inTurn(),
  );
  Object.assign(project.env, env);
  const MEMORY = 'The user likes teal.';
  const put = (path: string, edit: (text: string) => string) => {
    const file = join(project.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, edit(existsSync(file) ? readFileSync(file, 'utf8') : ''));
  };
  put(`.claude/projects/${project.path.replace(/[^a-z\d]/gi, '-')}/memory/MEMORY.md`, () => MEMORY);
  put('.claude/settings.json', (json) => {
    const settings = JSON.parse(json) as { env: object };
    return JSON.stringify({ ...settings, env: { ...settings.env, ...env } });
  });
  put('.codex/memories/memory_summary.md', () => `v1\n${MEMORY}`);
  put('.codex/config.toml', (toml) => toml.replace('[features]', '$&\nmemories = true'));

  await project.run();

  const recalls = (text: string) =>
    requests.find(({ prompt }) => prompt === text)?.whole.includes(MEMORY);
  expect([recalls('Recall.'), recalls('Start afresh.')]).toEqual([true, false]);
});
