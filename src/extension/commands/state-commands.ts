// Which commands apply to a workflow, a run or a task in its present state.

import * as vscode from 'vscode';
import {
  hasLiveTerminal,
  isBusy,
  isCandidate,
  isClosed,
  isJoined,
  isSettled,
  isUnderWay,
  liveCandidateOf,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { fileToRun, hasSource, type ProjectWorkflow } from '../projects/project';
import {
  canLand,
  currentRunOf,
  hasChanges,
  type CommandTarget,
  type RunTarget,
  type TaskTarget,
} from './target';

/** The commands that depend on a state, without their `plait.` prefix. */
export const STATE_COMMANDS = [
  'openGraph',
  'openText',
  'runWorkflow',
  'runWithOptions',
  'runFresh',
  'previewRun',
  'runTask',
  'retry',
  'pause',
  'resume',
  'stop',
  'finish',
  'finishWhenIdle',
  'accept',
  'revise',
  'redo',
  'skip',
  'choose',
  'compareCandidates',
  'openTerminal',
  'showOutput',
  'showChanges',
  'resolveConflict',
  'openWorktree',
  'editInWorktree',
  'restoreSnapshot',
  'sync',
  'syncTask',
  'advanceBase',
  'land',
  'landTask',
  'landAccepted',
  'undoLanding',
  'publish',
  'publishTask',
  'openPullRequest',
  'openBranch',
  'discard',
  'showTimeline',
  'showHistory',
  'showReport',
  'removeWorkflow',
] as const;

export type StateCommand = (typeof STATE_COMMANDS)[number];

type Applies = Partial<Record<StateCommand, boolean>>;

/** All that an earlier run still offers. */
const READING: readonly StateCommand[] = [
  'showOutput',
  'showChanges',
  'showTimeline',
  'showReport',
  'compareCandidates',
  'openPullRequest',
];

/** The one answer to what applies where. The trees, the editor titles and the palette use it. */
export function commandsFor(target: CommandTarget): StateCommand[] {
  const { workflow, run, task } = target;
  const runnable = canRun(workflow) && vscode.workspace.isTrusted;
  let applies: Applies;
  if (run && task) {
    applies = ofTask({ workflow, run, task });
  } else {
    const onFile = {
      openGraph: hasSource(workflow),
      openText: workflow.file !== null,
      previewRun: runnable,
    };
    applies = {
      ...onFile,
      runWorkflow: runnable,
      runWithOptions: runnable,
      ...(run && ofRun({ workflow, run })),
    };
  }
  const offered = isCurrent(target) ? STATE_COMMANDS : READING;
  return offered.filter((command) => applies[command]);
}

function ofRun({ workflow, run }: RunTarget): Applies {
  const live = isUnderWay(run);
  const done = run.state === 'done' && run.integration.commit !== null;
  return {
    runFresh: canRun(workflow),
    pause: live && !run.hold,
    resume: run.hold === 'paused',
    stop: live,
    showChanges: hasChanges({ workflow, run }),
    showTimeline: true,
    showHistory: true,
    showReport: true,
    sync: canSync(run),
    advanceBase: run.baseBranch !== null && !isClosed(run),
    land: done,
    landAccepted: !done && !isClosed(run) && run.tasks.some(canLand),
    undoLanding: run.state === 'landed' || (!isClosed(run) && !!run.taskLandings?.length),
    publish: done,
    openPullRequest: !!run.integration.published?.pullRequest,
    openBranch: done,
    discard: !isClosed(run),
    removeWorkflow: !hasSource(workflow) && !isBusy(run),
  };
}

/** Also when the integration has failed or waits: the base branch may have the remedy by now. */
function canSync(run: RunStatus): boolean {
  const { baseBranch, state, hold, tasks } = run;
  const atRest = state === 'done' || state === 'failed' || state === 'needs-input';
  return isJoined(run) && baseBranch !== null && atRest && !hold && tasks.every(isSettled);
}

function ofTask({ workflow, run, task }: TaskTarget): Applies {
  const decisions = Object.fromEntries(task.actions.map((action) => [action, true]));
  const idle = ['waiting', 'failed', 'stopped', 'accepted'].includes(task.state);
  const canFinish = task.actions.includes('finish');
  const hasWorkAtRest =
    ['review', 'accepted', 'failed', 'stopped'].includes(task.state) && !task.landed;
  const isOpen = !isClosed(run);
  const canDeliver = isOpen && task !== run.integration && canLand(task);
  const hasSession = task.state === 'review' && task.reason !== 'choose' && task.agent !== null;
  const ofAny: Applies = {
    ...decisions,
    finishWhenIdle: canFinish && task.state === 'running',
    openTerminal: hasLiveTerminal(task) || (isOpen && hasSession),
    showOutput: task.workedMs > 0 || task.live,
    showChanges: hasChanges({ workflow, run, task }),
    openWorktree: task.worktree !== null && run.executionMode === 'isolated-branches',
  };
  if (isCandidate(task)) return ofAny;
  return {
    ...ofAny,
    choose: false,
    showHistory: task.state !== 'waiting' || task.workedMs > 0,
    compareCandidates: !!task.candidates?.some(({ live, workedMs }) => live || workedMs > 0),
    runTask: idle && canRun(workflow) && task !== run.integration,
    retry: isOpen && canRun(workflow) && (task.state === 'failed' || task.state === 'stopped'),
    sync: task === run.integration && task.state !== 'accepted' && canSync(run),
    syncTask: isOpen && !isJoined(run) && run.baseBranch !== null && hasWorkAtRest,
    landTask: canDeliver,
    publishTask: canDeliver,
    openPullRequest: !!task.published?.pullRequest,
    resolveConflict: isOpen && task.reason === 'conflict',
    restoreSnapshot: task.snapshots.length > 0,
  };
}

function canRun(workflow: ProjectWorkflow): boolean {
  return fileToRun(workflow) !== null;
}

function isCurrent({ workflow, run }: CommandTarget): boolean {
  return run?.runNumber === currentRunOf(workflow)?.runNumber;
}

/** The command that takes a person to where they can deal with the task. */
export function commandToOpen(task: TaskStatus): string {
  if (task.reason === 'conflict') return 'plait.resolveConflict';
  if (task.live || liveCandidateOf(task)) return 'plait.openTerminal';
  if (task.candidates && !task.choice) return 'plait.compareCandidates';
  return task.commit !== null || task.state === 'review' ? 'plait.showChanges' : 'plait.showOutput';
}
