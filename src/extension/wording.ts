import { usageParts, type Usage } from '../common/usage';
import { listed, shorten, singleSpaced } from '../common/words';
import {
  pauseWord,
  type CandidateStatus,
  type Published,
  type RunStatus,
  type TaskStateView,
  type TaskStatus,
} from '../protocol/status';
import { labelOf } from '../workflow/model';

const REASONS: Record<NonNullable<TaskStateView['reason']>, string> = {
  upstream: 'waiting',
  slot: 'queued',
  paused: 'paused',
  'not-selected': 'not selected',
  'rate-limit': 'rate limited',
  'earlier-candidate': 'waits its turn',
  merge: 'merging',
  setup: 'setting up',
  agent: 'running',
  command: 'running',
  check: 'checking',
  judge: 'comparing',
  permission: 'needs approval',
  question: 'has a question',
  startup: 'start-up dialog',
  'your-turn': 'your turn',
  conflict: 'conflict',
  requested: 'needs review',
  'no-changes': 'changed nothing',
  blocked: 'blocked',
  'no-verdict': 'no verdict',
  choose: 'needs a choice',
  'history-changed': 'history changed',
  'stash-applied': 'applied a stash',
  'conflict-untouched': 'left a conflict as it was',
  'left-in-container': 'left work in its container',
  exit: 'failed',
  'check-failed': 'check failed',
  'outputs-missing': 'outputs missing',
  timeout: 'timed out',
  auth: 'not logged in',
  api: 'API error',
  'agent-missing': 'agent not found',
  'agent-too-old': 'agent too old',
  workspace: 'workspace failed',
  user: 'stopped',
  crash: 'stopped by a crash',
  'not-chosen': 'not chosen',
  after: 'waiting for another run',
  budget: 'budget spent',
  list: 'list unreadable',
  unattended: 'nobody to answer',
  'none-passed': 'no candidate passed',
};

export function taskStateText(
  task: TaskStateView & { overridden?: true; landed?: boolean; passed?: boolean; chosen?: boolean },
): string {
  if (task.passed && !task.chosen) return 'passed';
  const state = task.landed ? 'landed' : task.chosen ? 'chosen' : task.state;
  if (task.overridden) return `${state}, check overridden`;
  return task.reason === null ? state : REASONS[task.reason];
}

/** For a row. Once it has landed, that is all there is to say. */
export function publishedWord({ published, landed }: TaskStatus): string | false {
  return !!published && !landed && (published.current ? 'published' : 'published, out of date');
}

export function publishedText({ branch, remote, current }: Published): string {
  const where = `Published on ${branch}, ${remote ? `pushed to ${remote}` : 'not pushed'}.`;
  return current ? where : `${where} The result has changed since.`;
}

export function candidateLabel({ number, agent, model }: CandidateStatus): string {
  return dotted(`Candidate ${number}`, agent && labelOf(agent), model);
}

export function titlesOf(tasks: TaskStatus[]): string {
  return listed(tasks.map(({ title }) => `"${oneLine(title)}"`));
}

/** What a person has to know before these tasks are delivered. */
export function overriddenText(tasks: TaskStatus[]): string | false {
  const overridden = tasks.filter((task) => task.overridden);
  return overridden.length > 0 && `Accepted, check overridden: ${titlesOf(overridden)}.`;
}

export function runStateText({ state, hold }: Pick<RunStatus, 'state' | 'hold'>): string {
  const text = state === 'needs-input' ? 'waiting for you' : state;
  if (hold !== 'paused') return text;
  return dotted(state !== 'running' && state !== 'paused' && text, pauseWord(state));
}

/** The parts that are there, on one line. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function usageText(usage: Usage): string {
  return dotted(...usageParts(usage));
}

export function dateText(iso: string, timeStyle: 'short' | 'medium' = 'short'): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: 'medium', timeStyle });
}

export function timeText(iso: string): string {
  return new Date(iso).toLocaleTimeString(undefined, { timeStyle: 'short' });
}

export function oneLine(text: string): string {
  return shorten(singleSpaced(text), 200);
}

/**
 * For notifications, pickers and terminal tabs, which would turn `[a](command:b)` into a link
 * and `$(c)` into an icon. A zero-width space before the bracket keeps both as text.
 */
export function plainText(text: string): string {
  return text.replace(/([\]$])\(/g, '$1\u200b(');
}

/** The commands that a remedy has in backticks. A quoted argument may hold a backtick too. */
export function commandsIn(remedy: string): string[] {
  const matches = remedy.matchAll(/`((?:plait|git|gh) (?:\\.|'[^']*'|[^`'\\])+)`/g);
  return [...new Set(Array.from(matches, ([, command = '']) => command))];
}
