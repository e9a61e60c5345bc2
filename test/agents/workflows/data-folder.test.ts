import { chmodSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { say, shell } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { restoreRun } from '../../support/stored-run';

const DATA = 'home/Library/Application Support/plait';

test('an unquoted guard hook blocks its command, though the data folder has a space', async () => {
  const hooks = [{ type: 'command', command: '$CLAUDE_PROJECT_DIR/guard.sh' }];
  const { project, requests } = await useAgentProject(
    { tasks: [{ id: 'a', agent: 'claude', prompt: 'Write two files' }] },
    ({ turn }) => [shell('touch forbidden.txt'), shell('touch allowed.txt')][turn] ?? say('Done.'),
    {
      '.claude/settings.json': JSON.stringify({
        hooks: { PreToolUse: [{ matcher: 'Bash', hooks }] },
      }),
      'guard.sh': '#!/bin/sh\nif grep -q forbidden; then echo Not that one >&2; exit 2; fi\n',
    },
  );
  chmodSync(join(project.path, 'guard.sh'), 0o755);
  project.commit();
  project.env.PLAIT_HOME = join(project.root, DATA);

  const files = Object.keys(project.integrated(await project.run()));

  expect(files.filter((name) => name.endsWith('.txt'))).toEqual(['allowed.txt']);
  expect(requests).toHaveLength(3);
});

test('a session that 0.1.0 left in a folder with a space goes on there', async () => {
  const { project, requests } = await useAgentProject(null, () =>
    requests.length === 1 ? shell('cp begun.txt ended.txt') : say('Done.'),
  );
  project.env.PLAIT_HOME = join(project.root, DATA);
  const { journal, status } = restoreRun(project, '0.1.0-mid-session-claude', DATA);
  const worktree = status.tasks.flatMap((task) => task.worktree ?? [])[0]!;
  expect(worktree).toContain(DATA);

  expect(project.integrated(await project.run())).toMatchObject({ 'ended.txt': 'by the agent\n' });

  expect(requests).toHaveLength(2);
  expect(journal).toContain(requests[0]!.sessionId);
  expect(project.notes()).toEqual([]);
  await project.json(0, 'clean');
  expect(existsSync(dirname(worktree))).toBe(false);
});
