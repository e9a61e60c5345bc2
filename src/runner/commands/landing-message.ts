import type { Rev } from '../../common/revisions';
import { listed, singleSpaced } from '../../common/words';
import type { Run } from '../../engine/model';
import { messageOf } from '../../git/commits';
import { hasSubjectOf } from '../../git/land';
import { commitsLanding } from '../../git/land-linear';
import type { Repository } from '../../git/repository';
import { listRevs } from '../../git/revisions';
import { LANDING_TRAILER, TASK_TRAILER, trailerOf, WORKFLOW_TRAILER } from '../../git/trailers';
import type { RunName } from '../../plan/names';
import type { LandingCommit, RunStatus, TaskStatus } from '../../protocol/status';

// What a landing's commits say, and how Plait knows them again.

/** `tasks` is null for the whole run. */
export function landingMessage(
  status: RunStatus,
  tasks: string[] | null,
  own: string | undefined,
): string {
  const text = own?.replaceAll('\0', '').trim() || describe(status, tasks);
  return `${text}\n\n${WORKFLOW_TRAILER}: ${singleSpaced(status.workflow)}`;
}

/** `message` must end with Plait's other trailers. */
export function withSource(message: string, source: string): string {
  return `${message}\n${LANDING_TRAILER}: ${source}\n`;
}

function describe(status: RunStatus, ids: string[] | null): string {
  const { workflow, runNumber, tasks, integration } = status;
  const line = ({ title, overridden }: TaskStatus): string =>
    `- ${singleSpaced(title)}${overridden ? ' (check overridden)' : ''}`;
  const chosen = ids && new Set(ids);
  const shown = tasks.filter(({ id, state }) => state === 'accepted' && (chosen?.has(id) ?? true));
  if (!ids && integration.overridden) shown.push(integration);
  const subject = ids
    ? `Land ${singleSpaced(listed(ids, 3))} of ${workflow} (run ${runNumber})`
    : subjectOfRun(status);
  return `${subject}\n\n${shown.map(line).join('\n')}`;
}

function subjectOfRun({ workflow, runNumber }: RunName): string {
  return `Land ${workflow} (run ${runNumber})`;
}

/** The landing of the run's commit `source`, if that is at the tip of this branch. */
export async function landingAt(
  repository: Repository,
  source: string,
  tip: Rev & { branch: string },
): Promise<(LandingCommit & { count: number }) | null> {
  const { count, before } = await commitsLanding(repository, source, tip);
  if (count === 0) return null;
  const isTask = trailerOf(await messageOf(repository, tip.commit), TASK_TRAILER) !== null;
  const made = await asOneCommit(repository, tip);
  return (
    made && {
      ...made,
      ...((isTask || count > 1) && { kind: 'linear', before: before.commit }),
      count,
    }
  );
}

/** Release 0.1.0 wrote no trailer that names what was landed. */
export async function unnamedLandingAt(
  repository: Repository,
  { header }: Run,
  tip: Rev & { branch: string },
): Promise<LandingCommit | null> {
  const isLanding = await hasSubjectOf(repository, tip, subjectOfRun(header));
  return isLanding ? asOneCommit(repository, tip) : null;
}

async function asOneCommit(
  repository: Repository,
  { commit, branch }: Rev & { branch: string },
): Promise<LandingCommit | null> {
  const [first, second] = await listRevs(repository, ['--no-walk=unsorted'], [`${commit}^@`]);
  return first ? { kind: second ? 'merge' : 'squash', branch, before: first.commit, commit } : null;
}
