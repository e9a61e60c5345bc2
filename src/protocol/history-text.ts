import { totalUsageParts, type Usage } from '../common/usage';
import { durationWords, printable, shorten, singleSpaced } from '../common/words';
import type {
  AttemptHistory,
  DecisionHistory,
  RunHistory,
  SessionHistory,
  TaskHistory,
} from './history';
import { checkName, OUTCOME_WORDS } from './status-text';

const LONGEST_TEXT = 200;

/** Something that happened, and what belongs under it. */
interface Entry {
  at: string;
  text: string;
  parts?: Entry[];
}

export function historyLines(runs: RunHistory[]): string[] {
  return runs.flatMap((run, index) => [
    ...(index > 0 ? [''] : []),
    `${timeOf(run.startedAt)}  ${brief(run.workflow)}, run ${run.runNumber}: ${run.state}${costOf(run)}`,
    ...Object.entries(run.inputs ?? {}).map(([name, value]) => `  ${name} = ${brief(value)}`),
    ...run.tasks.flatMap(taskLines),
  ]);
}

function taskLines(task: TaskHistory): string[] {
  const entries = [
    ...task.attempts.map(attemptEntry),
    ...task.sessions.map(sessionEntry),
    ...task.decisions.map(decisionEntry),
  ];
  return [
    `  ${brief(task.id)}: ${task.state ?? 'removed'}${costOf(task)}`,
    ...linesOf(entries, '    '),
  ];
}

function linesOf(entries: Entry[], indent: string): string[] {
  return entries
    .toSorted((a, b) => a.at.localeCompare(b.at))
    .flatMap(({ at, text, parts = [] }) => [
      `${indent}${timeOf(at)}  ${text}`,
      ...linesOf(parts, `${indent}  `),
    ]);
}

function attemptEntry({
  number,
  candidate,
  startedAt,
  outcome,
  failure,
  sessions,
  verdicts,
}: AttemptHistory): Entry {
  const checks = verdicts.map((it) => ({
    at: it.at,
    text: `${brief(checkName(it))}: ${OUTCOME_WORDS[it.outcome]}${after('.', it.findings ?? it.detail)}`,
  }));
  const why = outcome === 'accepted' || outcome === 'review' ? '' : after('.', failure);
  return {
    at: startedAt,
    text: `attempt ${number}${ofCandidate(candidate)}: ${outcome}${why}`,
    parts: [...sessions.map(sessionEntry), ...checks],
  };
}

const ROLES = { work: 'session', review: 'reviewer', judge: 'judge', resolve: 'resolver' };

function sessionEntry({
  id,
  started,
  role,
  agent,
  model,
  startedAt,
  endedAt,
  usage,
}: SessionHistory): Entry {
  const workedMs = endedAt === null ? 0 : Date.parse(endedAt) - Date.parse(startedAt);
  const name = [ROLES[role], agent, model && brief(model), started ? id : 'that did not start']
    .filter(Boolean)
    .join(' ');
  return { at: startedAt, text: `${name}${costOf({ usage, workedMs })}` };
}

function decisionEntry({ at, decision, candidate, detail }: DecisionHistory): Entry {
  return { at, text: `you: ${decision}${ofCandidate(candidate)}${after(':', detail)}` };
}

function ofCandidate(candidate: number | null): string {
  return candidate === null ? '' : ` of candidate ${candidate}`;
}

function after(mark: string, text: string | null): string {
  return text ? `${mark} ${brief(text)}` : '';
}

function costOf({ usage, workedMs }: { usage: Usage; workedMs: number }): string {
  const parts = [...(workedMs >= 1000 ? [durationWords(workedMs)] : []), ...totalUsageParts(usage)];
  return parts.length > 0 ? ` (${parts.join(', ')})` : '';
}

function brief(text: string): string {
  return shorten(singleSpaced(printable(text)), LONGEST_TEXT);
}

/** The local time, in the order of ISO 8601. */
function timeOf(at: string): string {
  return new Date(at).toLocaleString('sv');
}
