import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { projectRoot } from '../../scripts/tools/paths';
import {
  FIXTURE_ROOT,
  replaceRoot,
  withNewChecksums,
  type FixtureFiles,
} from '../../scripts/tools/run-fixture';
import type { Preview } from '../../src/protocol/replies';
import type { RunStatus } from '../../src/protocol/status';
import type { Project } from './project';

// Each release adds its own with scripts/record-run-fixture.ts. None is ever edited.
export const FIXTURES = join(projectRoot, 'test/fixtures/runs');

/** Every release's recording of a scenario. */
export function fixturesOf(scenario: string) {
  const names = readdirSync(FIXTURES).filter((name) => name.replace(/^[\d.]+-/, '') === scenario);
  if (names.length === 0) throw new Error(`No run was recorded for ${scenario}.`);
  return names;
}

/**
 * Puts a recorded run, with its commits, worktrees and sessions, into a new project.
 * `data` is the release's data folder, from the project's root.
 */
export function restoreRun(project: Project, fixture: string, data = 'data') {
  const read = (name: string) => {
    const text = readFileSync(join(FIXTURES, fixture, name), 'utf8');
    const moved = replaceRoot(text, `${FIXTURE_ROOT}/data`, `${FIXTURE_ROOT}/${data}`);
    return replaceRoot(moved, FIXTURE_ROOT, project.root).replaceAll('"data/', `"${data}/`);
  };
  const bundle = join(FIXTURES, fixture, 'repository.bundle');
  project.git('fetch', '--quiet', '--update-head-ok', bundle, '+refs/*:refs/*');
  project.git('reset', '--quiet', '--hard');

  const { files, indexes } = JSON.parse(read('files.json')) as FixtureFiles;
  project.at(project.root).write(files);
  for (const [path, index] of Object.entries(indexes)) {
    const options = { cwd: join(project.root, path), env: project.env, input: index };
    execFileSync('git', ['update-index', '--index-info'], options);
  }

  const status = JSON.parse(read('status.json')) as RunStatus;
  const journal = withNewChecksums(read('journal.jsonl'));
  const folder = project.at(join(project.path, '.git/plait/runs', status.workflow, '1'));
  folder.write({ 'journal.jsonl': journal });
  return { status, dryRun: JSON.parse(read('dry-run.json')) as Preview, journal, folder };
}

/** Restores a run, and checks that it shows what the release showed and that reading is harmless. */
export async function openStoredRun(project: Project, fixture: string) {
  const stored = restoreRun(project, fixture);
  const { workflow, tasks } = stored.status;
  const status = await project.status(workflow);
  const run = workflow === 'board' ? ['board', 'run'] : ['run', workflow];
  const dryRun = await project.json<Preview>(0, ...run, '--dry-run');

  expect(status).toMatchObject(lasting(stored.status));
  expect(dryRun).toMatchObject(lasting(stored.dryRun));
  // What a crash cut short is the one thing that a new runner has to record.
  if (tasks.every(({ reason }) => reason !== 'crash')) {
    expect(stored.folder.read('journal.jsonl')).toBe(stored.journal);
    expect(existsSync(join(stored.folder.path, 'journal.v1.jsonl'))).toBe(false);
  }
  return stored;
}

/** A later version may use other words and offer more actions. */
function lasting(recorded: object): object {
  return JSON.parse(JSON.stringify(recorded), (key, value) => {
    if (key === 'actions') return expect.arrayContaining(value);
    if (key === 'why' || key === 'message') return value === null ? undefined : expect.any(String);
    // Work that a crash cut short counts until the crash is noticed.
    return value?.reason === 'crash' ? { ...value, workedMs: expect.any(Number) } : value;
  });
}
