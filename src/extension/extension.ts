import type * as vscode from 'vscode';
import { registerBoardCommands } from './board/board-commands';
import { BoardView } from './board/board-view';
import { registerDecisions } from './commands/decisions';
import { registerDiscard } from './commands/discard';
import { registerLanding } from './commands/landing';
import { registerPublishing } from './commands/publishing';
import { registerRunCommands } from './commands/run-commands';
import { RunStarter } from './commands/run-starter';
import { registerSync } from './commands/sync';
import { registerMenuContext } from './commands/target-commands';
import { registerGraphEditor } from './graph/graph-editor';
import { registerLanguage } from './language/language';
import { Problems } from './language/problems';
import { log, reportingFailure } from './messages';
import { registerPlanning } from './planning/planning';
import { registerCandidatesPanel } from './review/candidates-panel';
import { registerReview } from './review/review-commands';
import { ReviewComments } from './review/review-comments';
import { registerWorktreeTabs } from './review/worktree-tabs';
import { putCliOnPath } from './setup/cli-on-path';
import { registerAgentPresence } from './setup/installed-agents';
import { registerMaintenance } from './setup/maintenance';
import { registerTaskProvider } from './tasks/task-provider';
import { registerTerminalCommands, TaskTerminals } from './terminals/task-terminals';
import { registerTextDocuments } from './text-documents';
import { registerTimeline } from './timeline/timeline-panel';
import { Notifications } from './views/notifications';
import { registerWaitingView } from './views/waiting-view';
import { registerWorkflowsView } from './views/workflows-view';
import { WorkspaceRuns } from './workspace-runs';

export function activate(context: vscode.ExtensionContext): void {
  const runs = new WorkspaceRuns(context.workspaceState);
  const starter = new RunStarter(context.workspaceState);
  const terminals = new TaskTerminals(runs);
  const comments = new ReviewComments(runs, context.workspaceState);
  const problems = new Problems(runs);
  context.subscriptions.push(
    log,
    runs,
    terminals,
    comments,
    problems,
    registerWorkflowsView(runs),
    new BoardView(runs),
    new Notifications(runs),
    registerWaitingView(runs),
    registerWorktreeTabs(runs, context.workspaceState),
    registerMenuContext(runs),
    registerGraphEditor(context, runs, problems),
    registerRunCommands(runs, starter, terminals),
    registerDecisions(runs, comments),
    registerSync(runs),
    registerLanding(runs),
    registerPublishing(runs),
    registerDiscard(runs),
    registerReview(runs),
    registerTerminalCommands(runs, terminals),
    registerCandidatesPanel(runs, context.extensionUri),
    registerTimeline(runs, context.extensionUri),
    registerTaskProvider(runs, starter, context.workspaceState),
    registerLanguage(runs, problems),
    registerBoardCommands(runs),
    registerPlanning(context, runs),
    registerTextDocuments(),
    registerAgentPresence(),
    registerMaintenance(runs),
  );
  void runs.refresh();
  void reportingFailure(() => putCliOnPath(context));
}
