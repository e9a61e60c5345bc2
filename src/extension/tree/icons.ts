import * as vscode from 'vscode';
import type { RunState, TaskState } from '../../protocol/status';

const ICONS: Record<TaskState | RunState, [icon: string, color?: string]> = {
  waiting: ['circle-large-outline', 'descriptionForeground'],
  running: ['loading~spin', 'charts.blue'],
  'needs-input': ['bell-dot', 'list.warningForeground'],
  review: ['eye', 'list.warningForeground'],
  accepted: ['pass', 'testing.iconPassed'],
  failed: ['error', 'testing.iconFailed'],
  stopped: ['stop-circle'],
  skipped: ['debug-step-over', 'descriptionForeground'],
  paused: ['debug-pause'],
  partial: ['pass', 'descriptionForeground'],
  done: ['pass-filled', 'testing.iconPassed'],
  landed: ['git-merge', 'charts.purple'],
};

export function stateIcon(state: TaskState | RunState): vscode.ThemeIcon {
  const [icon, color] = ICONS[state];
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}
