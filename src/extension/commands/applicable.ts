import * as vscode from 'vscode';
import { isUnderWay } from '../../protocol/status';
import { hasSource } from '../projects/project';
import { hasChanges, isCurrent, type RunTarget, type Target, type TaskTarget } from './target';

/** The commands that depend on a state, without their `plait.` prefix. */
export const STATE_COMMANDS = [
  'openGraph',
  'openText',
  'runWorkflow',
  'runFresh',
  'previewRun',
  'runTask',
  'pause',
  'stop',
  'finish',
  'finishWhenIdle',
  'accept',
  'revise',
  'redo',
  'skip',
  'openTerminal',
  'showOutput',
  'showChanges',
  'resolveConflict',
  'openWorktree',
  'editInWorktree',
  'restoreSnapshot',
  'sync',
  'land',
  'openBranch',
  'showTimeline',
] as const;
export type StateCommand = (typeof STATE_COMMANDS)[number];

type Applies = Partial<Record<StateCommand, boolean>>;

/** All that an earlier run still offers. */
const READING: readonly StateCommand[] = ['showOutput', 'showChanges', 'showTimeline'];

/** The one answer to what applies where. The trees, the editor titles and the palette use it. */
export function commandsFor(target: Target): StateCommand[] {
  const { workflow, run, task } = target;
  const runnable = hasSource(workflow) && vscode.workspace.isTrusted;
  let applies: Applies;
  if (run && task) {
    applies = ofTask({ workflow, run, task });
  } else {
    const onFile = {
      openGraph: hasSource(workflow),
      openText: workflow.file !== null,
      previewRun: runnable,
    };
    applies = { ...onFile, runWorkflow: runnable, ...(run && ofRun({ workflow, run })) };
  }
  const offered = isCurrent(target) ? STATE_COMMANDS : READING;
  return offered.filter((command) => applies[command]);
}

function ofRun({ workflow, run }: RunTarget): Applies {
  const live = isUnderWay(run);
  const integrated = hasChanges({ workflow, run });
  const done = run.state === 'done' && integrated;
  return {
    runFresh: hasSource(workflow),
    pause: live,
    stop: live,
    showChanges: integrated,
    showTimeline: true,
    sync: done && run.baseBranch !== null,
    land: done,
    openBranch: done,
  };
}

function ofTask({ workflow, run, task }: TaskTarget): Applies {
  const decisions = Object.fromEntries(task.actions.map((action) => [action, true]));
  const idle = ['waiting', 'failed', 'stopped', 'accepted'].includes(task.state);
  const canFinish = task.actions.includes('finish');
  return {
    ...decisions,
    finishWhenIdle: canFinish && task.state === 'running',
    runTask: idle && hasSource(workflow) && task !== run.integration,
    openTerminal: task.live || (task.state === 'review' && task.agent !== null),
    showOutput: task.workedMs > 0 || task.live,
    showChanges: hasChanges({ workflow, run, task }),
    resolveConflict: task.reason === 'conflict',
    openWorktree: task.worktree !== null && run.executionMode === 'isolated-branches',
    restoreSnapshot: task.snapshots.length > 0,
  };
}
