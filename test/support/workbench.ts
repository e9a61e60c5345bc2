import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import type { Page } from 'playwright-core';
import { startCodeServer } from '../../scripts/tools/code-server';
import { commitAsNewRepository, writeFiles } from '../../scripts/tools/new-repository';
import { distFolder } from '../../scripts/tools/paths';
import { apiError } from '../../scripts/tools/replies';
import { startScriptedAgents, type Script } from '../../scripts/tools/scripted-agents';
import { findRunner } from '../../src/protocol/connect';
import { artifactsFolder, installedProfile } from './artifacts';
import { NEEDED_BUILT_INS, openBrowser, quietSettings } from './browser';
import { stallingConnection } from './stalling-connection';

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
  /** True loads all of VS Code's built-in extensions, such as Git. */
  allBuiltIns?: boolean;
}

/** A check that passes, but not while `holding` is in progress. */
export const HELD_CHECK = 'while [ -e "$HOME/hold" ]; do sleep 0.1; done';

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
  const bin = join(scratch, 'bin');
  await Promise.all([mkdir(folder), mkdir(home), mkdir(bin)]);
  const script = options.script ?? (() => apiError(400, 'This test has no script.'));
  const agents = await startScriptedAgents({ home, trusted: [folder], script });
  const PATH = [bin, agents.env.PATH].join(delimiter);
  const env = { ...agents.env, PATH, PLAIT_HOME: join(scratch, 'data'), PLAIT_KEEP_AWAKE: '0' };

  const run = (file: string, args: string[]) =>
    execFileSync(file, args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const git = (...args: string[]) => run('git', args);
  const plait = (...args: string[]) => run(process.execPath, [join(distFolder, 'cli.js'), ...args]);
  const write = (path: string, text: string) => writeFiles(folder, { [path]: text });

  await writeFiles(folder, options.files);
  if (options.repository !== false) commitAsNewRepository(folder, env);

  await cp(join(installedProfile, 'extensions'), join(profile, 'extensions'), { recursive: true });
  const settings = { ...quietSettings, ...options.settings };
  const [server, { browser, page }] = await Promise.all([
    startCodeServer({
      profile,
      env,
      settings,
      builtIns: options.allBuiltIns ? undefined : NEEDED_BUILT_INS,
      workspaceTrust: options.workspaceTrust,
    }),
    openBrowser(),
  ]);
  const connection = await stallingConnection(page);
  const load = async (query: { folder: string } | { workspace: string }) => {
    await page.goto(`${server.origin}/?${new URLSearchParams(query)}`);
    await started(page);
  };
  await load({ folder });

  const screenshot = (name: string) =>
    page.screenshot({ path: join(artifactsFolder, `${name}.png`) });

  return {
    page,
    folder,
    /** An empty folder, the first on the window's PATH. */
    bin,
    /** Where VS Code keeps its extensions and their storage. */
    profile,
    /** Runs a program in the repository, with the window's environment. */
    run,
    git,
    modelRequests: agents.requests,
    /** Runs the command line on the window's repository. Throws unless it exits with 0. */
    plait,
    /** The workflow's current run, from the runner that the window uses. */
    async status(workflow: string) {
      const runner = (await findRunner({ checkout: folder, commonDir: join(folder, '.git') }))!;
      return (await runner.request('status', { workflow }).finally(() => runner.close()))!;
    },
    /** Keeps a run at its `HELD_CHECK`, so that a test can wait for a state that would be brief. */
    async holding(steps: () => Promise<unknown>) {
      await writeFiles(home, { hold: '' });
      await steps();
      await rm(join(home, 'hold'));
    },
    /** Opens the same folder in another window. */
    async secondWindow(viewport: { width: number; height: number }) {
      const second = await browser.newPage({ viewport });
      second.setDefaultTimeout(60_000);
      await second.goto(page.url());
      await started(second);
      return {
        page: second,
        command: (title: string) => quickOpen(second, `>${title}`, title),
        reload: () => reloadWindow(second),
      };
    },
    connection,
    load,
    write,
    read: (path: string) => readFile(join(folder, path), 'utf8'),
    /** Runs a command from the palette, such as `Plait: Run Workflow`. */
    command: (title: string) => quickOpen(page, `>${title}`, title),
    /** By its path in the folder: a search by name may use a list from before the file was made. */
    openFile: (path: string) => quickOpen(page, path, basename(path)),
    /** Runs a task of tasks.json. */
    async runTask(label: string) {
      await terminalsRestored(page);
      await quickOpen(page, '>Tasks: Run Task', 'Tasks: Run Task');
      const rows = page.locator('.quick-input-list .label-name');
      await rows.getByText(label, { exact: true }).first().click();
    },
    /** Chooses from the quick pick that is open. */
    pick: (label: string) => quickPickRow(page, label).click(),
    webview: () => page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame'),
    /** Presses a button of the dialog that is open. */
    answer: (name: string) => page.getByRole('dialog').getByRole('button', { name }).click(),
    /** Trusts the folder in the open Workspace Trust editor. It loses keys meanwhile, so this clicks. */
    async trust() {
      const editor = page.locator('[class*="modal-editor"]').first();
      await editor
        .getByRole('button', { name: /^Trust\b/ })
        .first()
        .click();
      await editor.getByText('You trust this folder').waitFor();
      await editor.locator('.action-label.codicon-close:visible').first().click();
      await editor.waitFor({ state: 'hidden' });
    },
    /** The visible rows of the active terminal. */
    async terminalText(window = page) {
      const rows = window.locator('.terminal-wrapper.active .xterm-rows > div');
      return (await rows.allTextContents()).join('\n').replaceAll('\u00a0', ' ');
    },
    async setTheme(theme: keyof typeof THEMES) {
      const { label, className } = THEMES[theme];
      await quickOpen(page, '>Preferences: Color Theme', 'Preferences: Color Theme');
      await page
        .locator('.quick-input-widget input[placeholder^="Select Color Theme"]')
        .fill(label);
      await quickPickRow(page, label).click();
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },
    /** Leaves the window, acts, and returns. A headless page always has the focus, so it pretends. */
    async whileAway(act: () => unknown) {
      await page.evaluate(() => {
        document.hasFocus = () => false;
        document.dispatchEvent(new Event('visibilitychange'));
      });
      await act();
      await page.evaluate(() => {
        Reflect.deleteProperty(document, 'hasFocus');
        document.dispatchEvent(new Event('visibilitychange'));
      });
    },
    screenshot,
    reload: () => reloadWindow(page),
    async close() {
      await browser.close();
      await server.close();
      if (existsSync(join(folder, '.git', 'plait'))) plait('shutdown');
      await agents.close();
      await rm(scratch, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

async function reloadWindow(page: Page) {
  // The command, unlike the browser's button, lets VS Code save which editors are open.
  const reload = 'Developer: Reload Window';
  await Promise.all([page.waitForEvent('load'), quickOpen(page, `>${reload}`, reload)]);
  await started(page);
}

async function started(page: Page) {
  // The icon arrives with the extension's manifest, and its commands with it.
  await page.locator('.activitybar a.action-label[aria-label^="Plait"]').waitFor();
  // Until its last parts have started, the window moves the focus and resets the code lenses.
  // Those of an editor that loses the focus just then stay inert until it returns.
  await page.waitForFunction(
    () => performance.getEntriesByName('code/didCreateWorkbenchContributions/4').length > 0,
  );
  // Without a GPU, one spinning icon takes a fifth of a core.
  await page.addStyleTag({ content: '.codicon, .progress-bit { animation: none !important; }' });
}

/** VS Code ignores Run Task until then. */
export function terminalsRestored(page: Page) {
  return page.waitForFunction(
    () => performance.getEntriesByName('code/terminal/didReconnect').length > 0,
  );
}

function quickPickRow(page: Page, label: string) {
  return page.locator('.quick-input-list .monaco-list-row:visible', { hasText: label }).first();
}

async function quickOpen(page: Page, query: string, label: string) {
  await page.keyboard.press('F1');
  await page.locator('.quick-input-widget input.input').fill(query);
  await quickPickRow(page, label).click();
}
