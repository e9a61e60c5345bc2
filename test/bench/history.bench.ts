import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project';
import { compare, reportRatio } from './results';

/** Each run changes the file, so that it has something to land. */
const APPEND = { tasks: [{ id: 'a', run: 'echo line >> "$PLAIT_WORKFLOW.txt"' }] };

function newProject() {
  const project = new Project();
  // One project waits while the other is filled, and must keep its runner.
  project.env.PLAIT_IDLE_SECONDS = '1800';
  onTestFinished(() => project.close());
  return project;
}

async function withLandedRuns(count: number) {
  const project = newProject();
  project.workflow(APPEND);
  for (let i = 0; i < count; i++) {
    await project.run();
    await project.json(0, 'land', 'flow');
  }
  return project;
}

/** Each run is done and its base branch has moved, so only git can tell whether it has landed. */
async function withWorkflows(count: number) {
  const project = newProject();
  for (let i = 0; i < count; i++) {
    project.workflow(APPEND, `flow-${i}`);
    await project.json(0, 'run', `flow-${i}`);
  }
  project.commit();
  return project;
}

test('clean after many landed runs', async () => {
  const projects = [await withLandedRuns(20), await withLandedRuns(200)];
  const cleans = projects.map((project) => () => project.json(0, 'clean'));

  const [few, many] = await compare(1, ...cleans);
  const first = { what: 'The first `clean` after 200 landed runs', value: many! };
  reportRatio(first, { what: 'after 20', value: few! }, 10);
  for (const project of projects) expect(project.git('branch', '--list', 'plait/*')).toBe('');

  const [fewAgain, manyAgain] = await compare(5, ...cleans);
  const again = { what: '`clean` again, with 200 landed runs', value: manyAgain! };
  reportRatio(again, { what: 'with 20', value: fewAgain! }, 1.5);
});

test('status with many workflows', async () => {
  const projects = [await withWorkflows(3), await withWorkflows(33)];

  const [few, many] = await compare(
    9,
    ...projects.map((project) => () => project.json(0, 'status')),
  );

  const figure = { what: '`status` with 33 workflows', value: many! };
  reportRatio(figure, { what: 'with 3', value: few! }, 1.5);
});
