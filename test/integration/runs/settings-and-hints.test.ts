import { expect, test } from 'vitest';
import { taskIn, useProject } from '../../support/project';

const SETTINGS = '.codedag/settings.jsonc';

test("a run has the gates of CodeDAG's settings, and does not start while they are broken", async () => {
  const project = useProject();
  project.write({
    '.codedag/dags/flow.yaml': 'tasks: [{ id: 1, run: echo > one.txt }]',
    [SETTINGS]: '{ "taskAutoAccepted": "none", "dagAutoAccepted": "none" }',
  });
  expect(taskIn(await project.run(3), '1').state).toBe('review');
  expect((await project.decide(3, 'accept', '1')).integration.state).toBe('review');

  project.write({ [SETTINGS]: '{\n  "dagAutoAccepted": none\n}' });
  for (const command of ['validate', 'run']) {
    const { code, stderr } = await project.plait(command, 'flow');
    expect(code).toBe(2);
    expect(stderr).toContain(`${SETTINGS}:2:22: `);
  }
  expect((await project.status()).integration.state).toBe('review');
});

test('a hint is no warning, and the script still goes on after a failing line', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'false\necho > a.txt' }] });
  expect(await project.json(0, 'validate', 'flow')).toMatchObject({
    ok: true,
    diagnostics: [],
    hints: [{ code: 'ignored-failure' }],
  });
  expect((await project.plait('validate', 'flow')).stdout).toMatch(/: hint: .*"set -e"/);
  expect(await project.run(0, '--dry-run')).toMatchObject({ warnings: [] });
  expect(taskIn(await project.run(), 'a').state).toBe('accepted');
});
