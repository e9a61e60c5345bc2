import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { listed } from '../../common/words';
import type { Landing, RunStatus, TaskLanding } from '../../protocol/status';
import { oneLine } from './text';

/** Where the run has landed, or what its landing is waiting for. */
export function landingLines({
  workflow,
  landing,
  landingCheck,
  integration,
}: RunStatus): string[] {
  if (landingCheck) {
    const { id, live, message } = integration;
    return [
      `finalCheck runs first, on the files that ${oneLine(landingCheck)} would then have.`,
      ...(live && message
        ? [`It waits for you in ${taskCommand('attach', workflow, id)}: ${oneLine(message)}`]
        : []),
    ];
  }
  return landing ? [describeLanding(landing)] : [];
}

export function taskLandingLines(landings: TaskLanding[]): string[] {
  return landings.map(
    (landing) => `${oneLine(listed(landing.tasks))}: ${describeLanding(landing)}`,
  );
}

function describeLanding(landing: Landing): string {
  if (landing.kind === 'mark') return 'It is marked as landed. No branch was changed.';
  const { kind, before, commit } = landing;
  const [branch, id] = [oneLine(landing.branch), commit.slice(0, 10)];
  if (commit === before) return `${branch} already had all of it.`;
  if (kind === 'linear') return `Added to ${branch} as ${before.slice(0, 10)}..${id}.`;
  return `${kind === 'squash' ? 'Squashed' : 'Merged'} into ${branch} as ${id}.`;
}

/** For a run that is done and joins nothing. */
export function ticketAdvice({ workflow, tasks }: RunStatus): string[] {
  const next = tasks.find(({ state, landed, commit }) => state === 'accepted' && !landed && commit);
  if (!next) return [];
  const [diff, land] = [
    taskCommand('diff', workflow, next.id),
    plaitCommand('land', workflow, '--task', next.id),
  ];
  return [
    '',
    `See a task with ${diff}, and land it with ${land}.`,
    `${plaitCommand('land', workflow)} lands each in turn.`,
  ];
}

/** Unlike other runs that have landed, `run` goes on in one that joins nothing. */
export function allLandedAdvice({ workflow }: RunStatus): string[] {
  const [run, fresh] = [plaitCommand('run', workflow), plaitCommand('run', workflow, '--fresh')];
  return ['', `${run} does only new or changed tasks, and ${fresh} does them all again.`];
}
