import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { projectRoot } from '../../scripts/tools/paths';
import { artifactsFolder } from '../support/artifacts';
import type { Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const LATER = Array.from(
  { length: 40 },
  (_, index) => `  - { id: later-${index}, needs: [write-tests], run: "true" }`,
);

const files = {
  's.sh': 'true\n',
  // Draws a line as wide as its terminal, and again for each new size. Not in the trap: a second
  // signal would interrupt that, and the earlier size be drawn last.
  'width.sh': `draw() { set -- $(stty size); printf "%-$(($2 - 1))s|\\r\\n" "$2 columns"; echo $2 >> "$HOME/$PLAIT_TASK"; }
stty -echo; trap 'drawn=' WINCH
while :; do [ "$drawn" ] || { drawn=1; draw; }; sleep 0.1; done`,
  '.plait/workflows/app.yaml': `tasks:
  - { id: write-server, title: Write the server, run: exec sh width.sh }
  - { id: write-tests, title: Write the <b>tests</b>, run: exec sh width.sh }
${LATER.join('\n')}
`,
  '.plait/workflows/art.yaml': `tasks:
  - id: draw
    review: true
    run: chmod +x s.sh; cp "$HOME/new.png" logo.png; ln -s s.sh link; touch "$(cat "$HOME/name")"
`,
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const inHome = (name: string) => join(workbench.folder, '..', 'home', name);

story({ files, settings: { 'plait.notifications': false }, allBuiltIns: true }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
});

describe('a run at work', () => {
  const widths = async () => (await readFile(inHome('write-server'), 'utf8')).trim().split('\n');
  const tab = (page: Page, id: string) => page.locator('.tabs-list').getByText(`▶ …${id} ·`);
  const clickTerminal = (page: Page) => page.locator('.terminal-wrapper.active').click();
  const text = (page?: Page) => async () => (await workbench.terminalText(page)).trim();
  const CROPPED = /Sized for another window.*$/;
  const WHOLE = /columns +\|$/;

  test('has tabs that differ from their start, and a second window resizes only when used', async () => {
    const { page } = workbench;
    await plait.press(plait.row('app'), 'Run Workflow');
    await tab(page, 'tests').waitFor();
    await tab(page, 'server').click();
    await expect.poll(text()).toMatch(WHOLE);
    await clickTerminal(page);
    await workbench.screenshot('terminal-tabs');
    const before = await widths();

    const second = await workbench.secondWindow({ width: 900, height: 600 });
    await second.page.locator('.statusbar-item', { hasText: 'Plait:' }).waitFor();
    await second.command('View: Show Explorer');
    expect(await widths()).toEqual(before);

    await second.command('Terminal: Focus on Terminal View');
    await tab(second.page, 'tests').waitFor();
    await clickTerminal(second.page);
    await expect.poll(text(second.page)).toMatch(WHOLE);
    await expect.poll(text()).toMatch(CROPPED);
    await workbench.screenshot('cropped-terminal');
    await second.page.locator('.part.editor').click();
    await page.keyboard.press('x');
    await expect.poll(text()).toMatch(WHOLE);
    await expect.poll(async () => (await widths()).at(-1)).toBe(before.at(-1));
    await expect.poll(text(second.page)).toMatch(CROPPED);

    const takenBack = await widths();
    await second.page.setViewportSize({ width: 1000, height: 700 });
    await second.reload();
    await tab(second.page, 'server').waitFor();
    await tab(second.page, 'tests').click();
    await expect.poll(text(second.page)).toMatch(WHOLE);
    await second.page.screenshot({ path: join(artifactsFolder, 'second-window.png') });
    expect(await widths()).toEqual(takenBack);
    expect(await text()()).toMatch(WHOLE);
    await second.page.close();
  });

  test('shows its terminal whole after a reload', async () => {
    await workbench.reload();
    await plait.row('Write the server').click();
    await expect.poll(text()).toMatch(WHOLE);
  });

  test('has a timeline that grows, keeps its place, and opens tasks', async () => {
    const { page } = workbench;
    await plait.choose(plait.row('app'), 'Show Timeline');
    const view = workbench.webview();
    const task = (name: string) => view.getByRole('button', { name, exact: true });
    const width = () =>
      view.locator('tbody tr').first().locator('rect').last().getAttribute('width');
    const grown = async () => {
      const before = await width();
      await expect.poll(width).not.toBe(before);
    };
    const place = () =>
      view.locator('body').evaluate(() => [scrollY, document.activeElement?.textContent]);
    await grown();

    await view.locator('tr', { hasText: 'Write the <b>tests</b>' }).locator('svg').click();
    await page.locator('.tabs-list .selected', { hasText: '…tests' }).waitFor();
    await expect.poll(plait.terminalHasFocus).toBe(true);
    await workbench.screenshot('growing-timeline');

    await task('Write the <b>tests</b>').focus();
    await page.keyboard.press('End');
    await page.keyboard.press('ArrowUp');
    const scrolled = await place();
    expect(scrolled).toEqual([expect.toSatisfy((y: number) => y > 0), 'later-39']);
    workbench.plait('skip', 'app', 'later-38');
    await view.locator('tr', { hasText: 'later-38' }).getByText('skipped').waitFor();
    await grown();
    expect(await place()).toEqual(scrolled);

    await page.keyboard.press('Home');
    await page.keyboard.press('Enter');
    await page.locator('.tabs-list .selected', { hasText: '…server' }).waitFor();
  });

  test('stays the run of its timeline when a fresh one starts', async () => {
    const view = workbench.webview();
    workbench.plait('run', 'app', '--fresh', '--detach');
    await view.getByText('Run 1 · stopped').waitFor();
    await view.getByRole('button', { name: 'Write the server' }).click();
    await plait.editor.locator('.view-line', { hasText: 'columns' }).first().waitFor();
    workbench.plait('stop', 'app');
    await workbench.command('View: Close All Editors');
    await workbench.command('View: Toggle Panel Visibility');
  });
});

describe('a result', () => {
  const line = (text: RegExp) => plait.editor.locator('.view-line', { hasText: text });
  const draw = async () => (await workbench.status('art')).tasks[0]!;

  async function redo(name: string) {
    const { commit } = await draw();
    await writeFile(inHome('name'), name);
    workbench.plait('redo', 'art', 'draw');
    await expect.poll(async () => (await draw()).commit ?? commit).not.toBe(commit);
    await expect.poll(async () => (await draw()).state).toBe('review');
  }

  test('names its binary files and modes, and leads to its images', async () => {
    const media = (name: string) => readFile(join(projectRoot, 'media', name));
    await writeFile(join(workbench.folder, 'logo.png'), await media('icon.png'));
    workbench.git('add', 'logo.png');
    workbench.git('commit', '--message=Add a logo');
    await writeFile(inHome('new.png'), await media('screenshot.png'));
    await writeFile(inHome('name'), 'one.txt');
    workbench.plait('run', 'art', '--detach');
    await plait.waitingRow('draw', 'needs review').click();

    await line(/logo.png:.modified.·.binary,.*KiB.→.*KiB/).waitFor();
    await line(/s.sh:.modified.·.now.executable/).waitFor();
    await line(/link:.added.·.symbolic.link/).waitFor();
    await line(/^executable.file.·.mode.100755/).waitFor();
    await workbench.screenshot('binary-and-mode');
    await plait.editor
      .locator('.modified .detected-link')
      .first()
      .click({ modifiers: ['Control'] });
    const sides = workbench.page.locator('iframe.webview.ready:visible');
    for (const side of [sides.nth(0), sides.nth(1)]) {
      await side.contentFrame().frameLocator('#active-frame').locator('img').waitFor();
    }
    await workbench.screenshot('image-diff');
  });

  test('is restored from a snapshot whose reason, files and changes were shown', async () => {
    const { page } = workbench;
    await redo('two.txt');
    await redo('three.txt');
    await plait.choose(plait.waitingRow('draw', 'needs review'), 'Restore Snapshot');
    const entries = page.locator('.quick-input-list .monaco-list-row');
    await expect
      .poll(() => entries.allInnerTexts())
      .toEqual([
        expect.stringMatching(/redone.*:\d\d:\d\d.*latest[^]*4 files: .*two.txt/),
        expect.stringMatching(/redone[^]*4 files: .*one.txt/),
      ]);
    await workbench.screenshot('snapshots');
    await workbench.pick('two.txt');
    await line(/two.txt:.added/).waitFor();
    await workbench.pick('Select Another Snapshot');
    await workbench.pick('one.txt');
    await line(/one.txt:.added/).waitFor();
    await entries.getByText("Make It the Task's Result").waitFor();
    expect(await plait.titleButton('Accept').count()).toBe(0);
    await workbench.screenshot('snapshot-preview');
    await page.keyboard.press('Enter');
    await expect
      .poll(async () => workbench.git('ls-tree', '--name-only', (await draw()).commit ?? 'HEAD'))
      .toContain('one.txt');
    await page.getByRole('tab', { name: 'Snapshot of draw' }).waitFor({ state: 'hidden' });
  });
});
