import { budgetText } from '../../common/budget';
import { plaitCommand } from '../../common/shell-quoting';
import { totalUsageParts, usageParts } from '../../common/usage';
import { count, elapsedWords, listed, printable, shorten, singleSpaced } from '../../common/words';
import {
  allTasksOf,
  hasLiveTerminal,
  isCandidate,
  isClosed,
  isJoined,
  pauseWord,
  shownTasksOf,
  warningsOf,
  withCandidates,
  type Published,
  type RunStatus,
  type TaskState,
  type TaskStatus,
} from '../../protocol/status';
import {
  commandAbout,
  findingsOf,
  forecastText,
  nameOf,
  workSoFarText,
} from '../../protocol/status-text';
import { alignColumns } from './columns';
import { allLandedAdvice, landingLines, ticketAdvice } from './landing';
import { oneLine, type Paint, type TextStyle } from './text';

const MARKS: Record<TaskState, [string, TextStyle]> = {
  waiting: ['·', 'dim'],
  running: ['▸', 'cyan'],
  'needs-input': ['?', 'yellow'],
  review: ['?', 'yellow'],
  accepted: ['✓', 'green'],
  failed: ['✗', 'red'],
  stopped: ['■', 'red'],
  skipped: ['-', 'dim'],
};

export function headline(
  { workflow, runNumber, state, hold, usage, problem }: RunStatus,
  paint: Paint,
): string {
  const spent = totalUsageParts(usage).join(', ');
  const heldUp = problem ? `. ${paint('red', oneLine(problem))}` : '';
  const pause = hold === 'paused' && state !== hold ? `, ${pauseWord(state)}` : '';
  return `${paint('bold', oneLine(workflow))}, run ${runNumber}: ${state}${pause}${spent && ` (${spent})`}${heldUp}`;
}

function describeState(task: TaskStatus): string {
  const { state, reason, resumeAt, overridden, landed } = task;
  if (isCandidate(task) && task.passed && !task.chosen) return 'passed';
  if (isCandidate(task) && task.chosen && state === 'accepted') return 'chosen';
  const notes = [overridden && 'overridden', landed && 'landed'].filter(Boolean);
  if (state === 'accepted' && notes.length > 0) return `accepted (${notes.join(', ')})`;
  const until = resumeAt === null ? '' : ` until ${new Date(resumeAt).toLocaleTimeString()}`;
  const said = reason === null ? state : `${state} (${reason}${until})`;
  return isCandidate(task) && task.chosen ? `chosen, ${said}` : said;
}

export function describeWithMessage(task: TaskStatus): string {
  return `${describeState(task)}${task.message ? `: ${oneLine(task.message)}` : ''}`;
}

export function taskRows(tasks: TaskStatus[], paint: Paint): string[] {
  return alignColumns(
    tasks.flatMap(withCandidates).map((task) => {
      const [mark, usualStyle] = MARKS[task.state];
      const style = task.overridden ? 'yellow' : usualStyle;
      return [
        isCandidate(task)
          ? `    ${paint(style, mark)} candidate ${task.number}`
          : `  ${paint(style, mark)} ${oneLine(task.id)}`,
        paint(style, describeState(task)),
        elapsedWords(task) ?? '',
        usageParts(task.usage).join(', '),
        oneLine(captionOf(task)),
      ];
    }),
  );
}

function captionOf(task: TaskStatus): string {
  if (isCandidate(task)) return [task.agent, task.model].filter(Boolean).join(', ');
  return task.title === task.id || task.id.startsWith('@') ? '' : task.title;
}

/** The run, and the task that a command was about. */
export function decisionLines(status: RunStatus, task: string | undefined, paint: Paint): string[] {
  const named = allTasksOf(status).filter(
    ({ id, itemOf }) => task !== undefined && [id, itemOf].includes(task),
  );
  return [headline(status, paint), ...taskRows(named, paint)];
}

export function droppedLines(revisions: string[], paint: Paint): string[] {
  if (revisions.length === 0) return [];
  return [
    '',
    `The new session is not told of ${count(revisions.length, 'earlier revision')}:`,
    ...revisions.flatMap((text, i) => [...(i > 0 ? [''] : []), ...quote(text, paint)]),
  ];
}

/** The state of a run, what each task said, and what can be done next. */
export function summary(status: RunStatus, paint: Paint): string[] {
  const tasks = shownTasksOf(status);
  const details = tasks
    .flatMap((task) => (task.choice ? task : withCandidates(task)))
    .flatMap((task) => detailsOf(status, task, paint));
  return [
    headline(status, paint),
    ...settingLines(status),
    ...taskRows(tasks, paint),
    ...details,
    ...nextStep(status),
  ];
}

function settingLines({ inputs = {}, after, budget, notifyFailure }: RunStatus): string[] {
  return [
    ...Object.entries(inputs).map(
      ([name, value]) => `${name} = ${shorten(singleSpaced(value), 80)}`,
    ),
    ...(after ? [`After ${after}`] : []),
    ...(budget ? [`Budget: ${budgetText(budget)}`] : []),
    ...(notifyFailure ? [`Warning: \`notify\` has failed. ${notifyFailure}`] : []),
  ].map((line) => `  ${oneLine(line)}`);
}

function detailsOf(status: RunStatus, task: TaskStatus, paint: Paint): string[] {
  const { message, lastMessage, snapshots, worktree, state, resolvedConflicts: resolved } = task;
  const needsPerson =
    !isClosed(status) && ['needs-input', 'review', 'failed', 'stopped'].includes(state);
  const isAdvised = needsPerson && !status.superseded && (!isCandidate(task) || task.live);
  const lines = [
    ...(message === null ? [] : printable(message).split('\n')),
    ...warningsOf(task).map((warning) => `${paint('yellow', 'Warning:')} ${oneLine(warning)}`),
    ...(lastMessage === null ? [] : quote(lastMessage, paint)),
    ...findingsOf(task).flatMap(({ heading, text }) => [heading, ...quote(text, paint)]),
    ...liveLines(task),
    ...(needsPerson && worktree !== null ? [`Worktree: ${oneLine(worktree)}`] : []),
    ...(resolved.length > 0 ? [`Resolved conflicts: ${oneLine(listed(resolved))}`] : []),
    ...(task.published ? [describePublished(task.published)] : []),
    ...(isCandidate(task) ? [] : snapshots).map((ref) => `Snapshot: ${ref}`),
    ...(isAdvised ? advice(status, task) : []),
  ];
  if (lines.length === 0) return [];
  return ['', paint('bold', oneLine(nameOf(task))), ...lines.map((line) => `  ${line}`)];
}

function liveLines(task: TaskStatus): string[] {
  return [workSoFarText(task), ...task.forecast.map(forecastText)].filter(Boolean).map(oneLine);
}

function describePublished({ branch, current, remote, pullRequest }: Published): string {
  const pushed = remote === null ? 'not pushed' : `pushed to ${remote}`;
  const what = current ? 'Published' : 'An earlier result is published';
  return oneLine(`${what} on ${branch}, ${pushed}. ${pullRequest ?? ''}`);
}

/** The results that a person accepted without a passed check, each with the check that it lacks. */
export function overrideLines(status: RunStatus, paint: Paint): string[] {
  return allTasksOf(status)
    .filter(({ overridden }) => overridden)
    .map((task) => `  ${paint('yellow', `${oneLine(task.id)}: ${describeWithMessage(task)}`)}`);
}

function quote(text: string, paint: Paint): string[] {
  return printable(text.trim())
    .split('\n')
    .map((line) => `${paint('dim', '│')} ${line}`);
}

const PURPOSES = {
  attach: 'opens its terminal',
  diff: 'shows its changes',
  logs: 'shows its output',
  accept: 'takes its result',
  finish: 'takes its worktree as it is',
  revise: 'sends its session a message',
  redo: 'starts it afresh',
  skip: 'goes on without it',
  restore: 'brings back its latest snapshot',
  choose: 'makes it the winner',
};

/** One whole command a line. */
function advice({ workflow }: RunStatus, task: TaskStatus): string[] {
  const line = (verb: keyof typeof PURPOSES, about = task): string => {
    const flags = verb === 'revise' ? ['-m', 'What should change'] : [];
    return `  ${commandAbout(verb, workflow, about, ...flags)} ${PURPOSES[verb]}`;
  };
  // Another candidate may do where the winner has failed.
  const open = task.choice && task.state !== 'failed' ? [] : (task.candidates ?? []);
  const choices = open.filter(({ actions }) => actions.includes('choose'));
  const inReview = task.reason === 'none-passed' ? open.filter((it) => it.state === 'review') : [];
  // A candidate that asks has advice of its own.
  if (task.state === 'needs-input' && open.some(({ live }) => live)) return [];
  const isLive = hasLiveTerminal(task);
  const look = isLive ? 'attach' : task.state === 'review' && open.length === 0 ? 'diff' : 'logs';
  // Unlike `redo`, `run` goes on in the session that has been paid for.
  const canGoOn = (inReview.length > 0 ? open : [task]).some(
    ({ state }) => state === 'failed' || state === 'stopped',
  );
  return [
    'Next:',
    ...(task.reason === 'conflict' ? [] : [line(look)]),
    ...(canGoOn ? [`  ${plaitCommand('run', workflow)} goes on from here`] : []),
    ...choices.flatMap((candidate) => [line('diff', candidate), line('choose', candidate)]),
    ...inReview.flatMap((it) => (it.actions.includes('revise') ? line('revise', it) : [])),
    ...task.actions.flatMap((action) =>
      action === 'stop' || action === 'choose' ? [] : line(action),
    ),
  ];
}

function nextStep(status: RunStatus): string[] {
  const { state, workflow, integration, superseded } = status;
  if (superseded)
    return ['', `A later run has replaced this one: see ${plaitCommand('status', workflow)}.`];
  if (status.landing || status.landingCheck) return ['', ...landingLines(status)];
  const reasons =
    state === 'paused' && !status.hold ? allTasksOf(status).map(({ reason }) => reason) : [];
  if (reasons.includes('after'))
    return [
      '',
      `It waits for ${oneLine(status.after ?? '')}: see ${plaitCommand('status', status.after ?? '')}.`,
    ];
  if (reasons.includes('budget'))
    return ['', `${plaitCommand('run', workflow)} goes on once the budget is raised.`];
  switch (state) {
    case 'done':
      if (integration.branch === null) return ticketAdvice(status);
      return [
        '',
        `The result is on ${integration.branch}.`,
        `See it with ${plaitCommand('diff', workflow)}, and merge it with ${plaitCommand('land', workflow)}.`,
      ];
    case 'failed':
    case 'stopped':
    case 'paused':
    case 'partial':
      return ['', `${plaitCommand('run', workflow)} goes on from here.`];
    case 'landed':
      return isJoined(status) ? [] : allLandedAdvice(status);
    case 'discarded':
      return ['', `${plaitCommand('run', workflow)} starts a new run.`];
    case 'needs-input':
      return [
        '',
        `The run is alive and waits for you. ${plaitCommand('wait', workflow)} follows it again.`,
      ];
    default:
      return [];
  }
}
