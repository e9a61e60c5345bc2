import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const options = {
  files: { 'README.md': 'Hello\n' },
  repository: false,
  workspaceTrust: true,
  settings: {
    'security.workspace.trust.startupPrompt': 'never',
    'plait.claude.path': '/nowhere/claude',
    'plait.codex.path': '/nowhere/codex',
  },
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

async function runHello() {
  await workbench.command('Notifications: Clear All Notifications');
  await plait.press(plait.row('hello'), 'Run Workflow');
}

story(options, async (opened) => {
  workbench = opened;
  // This makes no repository of the folder around it.
  mkdirSync(join(workbench.folder, '..', '.git'));
  plait = plaitViews(workbench);
  await plait.open();
});

test('a folder with no repository, no agent and no workflow says what each needs', async () => {
  await plait.sidebar.getByText('this folder is not a git repository').waitFor();
  await plait.sidebar.getByText('Neither Claude Code nor Codex was found').waitFor();
  await workbench.screenshot('welcome-no-repository');

  workbench.git('init', '--initial-branch=main');
  await plait.sidebar.getByRole('button', { name: 'New Workflow' }).last().waitFor();
  // Without a Welcome page at the start, VS Code reads the walkthroughs only on their first use.
  await workbench.command('Welcome: Open Walkthrough');
  await workbench.page.locator('.quick-input-list').getByText('Get Started with Plait').waitFor();
  await workbench.page.keyboard.press('Escape');
  await plait.sidebar.getByText('Take the tour').click();
  await plait.editor.getByText('Answer and review').click();
  await workbench.screenshot('walkthrough');
});

test('an untrusted folder shows its workflows and runs nothing', async () => {
  await workbench.write('.plait/workflows/hello.yaml', 'tasks: [{ id: greet, prompt: Say hi. }]');
  await plait.sidebar.getByText('Nothing runs until you trust this folder').waitFor();
  expect(await plait.menuOf(plait.row('hello'))).toEqual(['Open Graph', 'Open as Text']);
  await workbench.command('Plait: Check Setup');
  const refusal = plait.notification('Plait runs nothing in a folder that is not trusted');
  await refusal.waitFor();
  await workbench.screenshot('untrusted');
  expect(existsSync(join(workbench.folder, '.git', 'plait'))).toBe(false);

  await refusal.getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await workbench.trust();
  await plait.sidebar.getByText('Nothing runs until').waitFor({ state: 'hidden' });
});

test('Run gives the cause and the remedy for no commit, then for no agent', async () => {
  await runHello();
  expect(await plait.notification(/no commit/i).innerText()).toContain('Open Source Control');

  const identity = ['-c', 'user.name=Plait tests', '-c', 'user.email=tests@example.invalid'];
  workbench.git(...identity, 'commit', '--allow-empty', '--message=Start');
  await runHello();
  expect(await plait.notification('/nowhere/claude').innerText()).toContain('Open Settings');
  await workbench.screenshot('no-agent');
  expect(workbench.git('branch', '--format=%(refname:short)')).toBe('main');
});
