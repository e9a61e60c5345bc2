import { expect, vi } from 'vitest';
import { startScriptedAgents, type Script } from '../../../scripts/tools/scripted-agents';
import type { Files } from '../../support/git-repository';
import { note, Project } from '../../support/project';
import { Person } from './crash-person';
import { entriesOf, isKept, LEFTOVER, noted, processesOf, workIn } from './crash-records';
import type { Fuse } from './fuse';

/** What a person does with a run, and what must come of it however often its runner is killed. */
export interface Story {
  /** The first commit, besides `README.md`. */
  files?: Files;
  workflow?: 'board';
  /** The model, if the story has agents. */
  script?: Script;
  /** It checks each state that the run comes to rest in, and the final files. */
  tell(person: Person, project: Project): Promise<void>;
  /** By task, how often a command or an agent's turn comes to its end. */
  finished: Record<string, number>;
  /** How many answers reviewers and judges give. */
  answers?: number;
  /** A git that is killed in the checkout leaves its lock, which only the person may remove. */
  movesBranch?: true;
}

/** Each execution leaves a process that ignores a hang-up, and work that only it could have made. */
export const traced = (command: string) =>
  [
    `trap '' HUP; ${LEFTOVER} &`,
    `echo "$PLAIT_TASK $$" > "$PLAIT_TASK.work"; ${note('work $PLAIT_TASK $$')}`,
    // No entry is written while a command is at work, so a story's first one does the killing.
    `if test -e "$NOTES/runner" && mkdir "$NOTES/killed" 2>/dev/null; then kill -9 "$(cat "$NOTES/runner")"; wait; fi`,
    command,
    // Long enough for a random moment to fall into it.
    'sleep 0.1',
  ].join('\n');

export const task = (id: string, command: string, more: object = {}) => ({
  id,
  run: traced(command),
  ...more,
});

/** The files of a commit that has these, the first commit's `README.md`, and these tasks' work. */
export function filesWith(files: Record<string, string>, ...tasks: string[]) {
  const work = tasks.map((id) => [`${id}.work`, expect.stringContaining(`${id} `)]);
  return { 'README.md': 'A project.\n', ...Object.fromEntries(work), ...files };
}

/** Tells a story while its runner is killed again and again. Returns how often that was. */
export async function survive(story: Story, nextFuse: () => Fuse | null) {
  const project = new Project({ 'README.md': 'A project.\n', ...story.files });
  const { script } = story;
  const agents =
    script && (await startScriptedAgents({ home: project.home, trusted: [project.path], script }));
  if (agents)
    Object.assign(project.env, agents.env, { PLAIT_CLAUDE_PATH: '', PLAIT_CODEX_PATH: '' });
  try {
    const person = new Person(project, story.workflow ?? 'flow', nextFuse);
    await story.tell(person, project);
    await person.runner.shutDown();

    person.expectNoHarm();
    expectNothingRepeatedOrLost(story, person);
    await vi.waitFor(() => expect(processesOf(project)).toEqual([]), 30_000);
    project.git('fsck', '--strict');
    return person.runner.crashes;
  } finally {
    await project.close().finally(() => agents?.close());
  }
}

function expectNothingRepeatedOrLost(story: Story, { project, workflow }: Person) {
  const entries = entriesOf(project, workflow);
  const { begun, finished } = workIn(entries);
  expect(finished).toEqual(story.finished);
  expect(entries.flat().filter(({ type }) => type === 'answered')).toHaveLength(story.answers ?? 0);
  for (const [id, times] of Object.entries(begun)) {
    expect(noted(project, `work ${id}`).length, `${id} ran unrecorded`).toBeLessThanOrEqual(times);
  }
  expect(noted(project, 'work').filter((work) => !isKept(project, work))).toEqual([]);
}
