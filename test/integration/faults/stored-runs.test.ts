import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import type { Preview } from '../../../src/protocol/replies';
import { subfolders } from '../../../src/runner/storage/run-folder';
import { useProject } from '../../support/project';

// Each release adds one with `npx tsx scripts/record-run-fixture.ts`. None is ever edited.
const FIXTURES = join(projectRoot, 'test/fixtures/runs');

test.each(subfolders(FIXTURES))(
  'a run that Plait %s stored opens, stands and lands',
  async (version) => {
    const stored = (name: string) => join(FIXTURES, version, name);
    const project = useProject(undefined, null);
    project.git(
      'fetch',
      '--quiet',
      '--update-head-ok',
      stored('repository.bundle'),
      'refs/*:refs/*',
    );
    project.git('reset', '--quiet', '--hard');
    project.write({
      '.git/plait/runs/flow/1/journal.jsonl': readFileSync(stored('journal.jsonl')),
    });

    // A later version may offer more actions, and may notice that the worktree is gone.
    const lasting = (key: string, value: unknown) =>
      ['actions', 'worktree'].includes(key) ? undefined : value;
    const recorded = JSON.parse(readFileSync(stored('status.json'), 'utf8'), lasting);
    expect(await project.status()).toMatchObject(recorded);
    const { tasks } = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
    expect(
      tasks
        .filter(({ action }) => action === 'keep')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(['blue', 'paint', 'red']);

    await project.run(3);
    await project.decide(0, 'accept', 'sign');
    await project.json(0, 'land', 'flow');
    expect(project.filesAt('HEAD')).toMatchObject({
      'wall.txt': 'purple\n',
      'sign.txt': 'signed\n',
    });
  },
);
