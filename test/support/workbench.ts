import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { vi } from 'vitest';
import { startCodeServer } from '../../scripts/tools/code-server';
import { commitAsNewRepository, writeFiles } from '../../scripts/tools/new-repository';
import { distFolder } from '../../scripts/tools/paths';
import { apiError } from '../../scripts/tools/replies';
import { startScriptedAgents, type Script } from '../../scripts/tools/scripted-agents';
import { artifactsFolder, vsixUnderTest } from './artifacts';
import { openBrowser, quietSettings } from './browser';

export interface WorkbenchOptions {
  /** Committed to the repository that the window opens. */
  files: Record<string, string>;
  settings?: Record<string, unknown>;
  /** The model behind the real agent programs. */
  script?: Script;
  /** False leaves the folder without git. */
  repository?: boolean;
  /** True starts in Restricted Mode. */
  workspaceTrust?: boolean;
  folderName?: string;
}

const THEMES = {
  light: { label: 'Light Modern', className: 'vs' },
  dark: { label: 'Dark Modern', className: 'vs-dark' },
  'high-contrast': { label: 'Dark High Contrast', className: 'hc-black' },
};

export type Workbench = Awaited<ReturnType<typeof openWorkbench>>;

/** The packaged extension in real VS Code, on a new repository, with a scratch home. */
export async function openWorkbench(options: WorkbenchOptions) {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'plait-')));
  const folder = join(scratch, options.folderName ?? 'project');
  const profile = join(scratch, 'editor');
  const home = join(scratch, 'home');
  await Promise.all([mkdir(folder), mkdir(home)]);
  const script = options.script ?? (() => apiError(400, 'This test has no script.'));
  const agents = await startScriptedAgents({ home, trusted: [folder], script });
  const env = { ...agents.env, PLAIT_HOME: join(scratch, 'data') };

  const run = (file: string, args: string[]) =>
    execFileSync(file, args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const git = (...args: string[]) => run('git', args);
  const plait = (...args: string[]) => run(process.execPath, [join(distFolder, 'cli.js'), ...args]);
  const write = (path: string, text: string) => writeFiles(folder, { [path]: text });

  await writeFiles(folder, options.files);
  if (options.repository !== false) commitAsNewRepository(folder, env);

  const settings = { ...quietSettings, ...options.settings };
  const [server, { browser, page }] = await Promise.all([
    startCodeServer({
      profile,
      env,
      settings,
      vsix: vsixUnderTest,
      workspaceTrust: options.workspaceTrust,
    }),
    openBrowser(),
  ]);
  await page.goto(`${server.origin}/?${new URLSearchParams({ folder })}`);
  await started(page);

  const screenshot = (name: string) =>
    page.screenshot({ path: join(artifactsFolder, `${name}.png`) });

  return {
    page,
    folder,
    /** Where VS Code keeps its extensions and their storage. */
    profile,
    /** Runs a program in the repository, with the window's environment. */
    run,
    git,
    modelRequests: agents.requests,
    /** Runs the command line on the window's repository. Throws unless it exits with 0. */
    plait,
    write,
    read: (path: string) => readFile(join(folder, path), 'utf8'),
    /** Runs a command from the palette, such as `Plait: Run Workflow`. */
    command: (title: string) => quickOpen(page, `>${title}`, title),
    openFile: (name: string) => quickOpen(page, name, name),
    /** Chooses from the quick pick that is open. */
    pick: (label: string) => quickPickRow(page, label).click(),
    webview: () => page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame'),
    /** Presses a button of the dialog that is open. */
    answer: (name: string) => page.getByRole('dialog').getByRole('button', { name }).click(),
    /** The visible rows of the active terminal. */
    async terminalText() {
      const rows = page.locator('.terminal-wrapper.active .xterm-rows > div');
      return (await rows.allTextContents()).join('\n').replaceAll('\u00a0', ' ');
    },
    async setTheme(theme: keyof typeof THEMES) {
      const { label, className } = THEMES[theme];
      const input = page.locator('.quick-input-widget input[placeholder^="Select Color Theme"]');
      // An editor that finishes loading takes the focus, which closes the picker.
      await vi.waitFor(async () => {
        await quickOpen(page, '>Preferences: Color Theme', 'Preferences: Color Theme');
        await input.fill(label, { timeout: 5000 });
        await quickPickRow(page, label).click({ timeout: 5000 });
        await page.locator(`.monaco-workbench.${className}`).waitFor({ timeout: 10_000 });
      }, 60_000);
    },
    screenshot,
    async reload() {
      // The command, unlike the browser's button, lets VS Code save which editors are open.
      const reload = 'Developer: Reload Window';
      await Promise.all([page.waitForEvent('load'), quickOpen(page, `>${reload}`, reload)]);
      await started(page);
    },
    async close() {
      await browser.close();
      await server.close();
      if (existsSync(join(folder, '.git', 'plait'))) plait('shutdown');
      await agents.close();
      await rm(scratch, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

async function started(page: Page) {
  await page.locator('.monaco-workbench .statusbar').waitFor();
  // The icon arrives with the extension's manifest, and its commands with it.
  await page.locator('.activitybar a.action-label[aria-label^="Plait"]').waitFor();
}

function quickPickRow(page: Page, label: string) {
  return page.locator('.quick-input-list .monaco-list-row:visible', { hasText: label }).first();
}

/** Tries again, because a starting window can close the palette or not yet list a command. */
async function quickOpen(page: Page, query: string, label: string) {
  const timeout = 5000;
  const input = page.locator('.quick-input-widget input.input');
  let tries = 0;
  await vi.waitFor(
    async () => {
      // An open palette keeps the commands that it began with.
      if (tries++ > 0 && (await input.isVisible())) await input.press('Escape', { timeout });
      await page.keyboard.press('F1');
      await input.fill(query, { timeout });
      await quickPickRow(page, label).click({ timeout });
    },
    { timeout: 60_000 },
  );
}
