// What a story leaves behind, to tell what has happened in it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEvent } from '../../../src/engine/events';
import { runFoldersIn } from '../../../src/journal/run-folder';
import type { Project } from '../../support/project';

/** What each task's command starts. It is not known by its id, which is soon another's. */
export const LEFTOVER = 'sleep 600';

/** The events of each whole line of the journal. */
export function entriesOf(project: Project, workflow: string): RunEvent[][] {
  const runs = `.git/plait/runs/${workflow}`;
  // A run whose first line was cut short has never begun, and leaves its number unused.
  const [latest] = runFoldersIn(join(project.path, runs));
  const lines = project.read(`${runs}/${latest!.runNumber}/journal.jsonl`).split('\n');
  return lines.slice(0, -1).map((line) => JSON.parse(line).events);
}

/** By task, with its candidates: how often its work was begun, and how often it came to its end. */
export function workIn(entries: RunEvent[][]) {
  const begun: Record<string, number> = {};
  const finished: Record<string, number> = {};
  const [names, atWork] = [new Map<string, string>(), new Set<string>()];
  const count = (counts: Record<string, number>, task: string) => {
    const name = names.get(task) ?? task;
    counts[name] = (counts[name] ?? 0) + 1;
  };
  for (const event of entries.flat()) {
    if (event.type === 'planned') {
      for (const { id, candidates } of event.changed) {
        for (const candidate of candidates) names.set(candidate.id, id);
      }
    }
    if (event.type !== 'activity-changed') continue;
    const step = 'step' in event.activity ? event.activity.step : null;
    if (atWork.delete(event.task) && step === 'capture') count(finished, event.task);
    if (step !== 'work') continue;
    atWork.add(event.task);
    count(begun, event.task);
  }
  return { begun, finished };
}

export function noted(project: Project, prefix: string) {
  const notes = project.notes().filter((line) => line.startsWith(`${prefix} `));
  return notes.map((line) => line.slice(prefix.length + 1));
}

/** Whether a `.work` file on a branch or in a snapshot has this line. */
export function isKept(project: Project, work: string) {
  const list = ['for-each-ref', '--format=%(objectname)', 'refs/plait/snapshots', 'refs/heads'];
  const commits = project.git(...list).split('\n');
  return project
    .git('grep', '-h', '', ...commits, '--', '*.work')
    .split('\n')
    .includes(work);
}

/** The commands of the live processes that have the project's environment, however they detached. */
export function processesOf({ root }: Project) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const isOurs = readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`=${root}/`);
      return isOurs
        ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()
        : [];
    } catch {
      return [];
    }
  });
}
