import { describe, expect, test } from 'vitest';
import { apiError, say, writeFile } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const SHOP = `
defaults: { agent: claude, mode: acceptEdits }
tasks:
  - { id: api, prompt: Write api.txt }
  - { id: page, dependencies: [api], prompt: Write page.txt }
  - { id: wrap, dependencies: [page], run: cp api.txt wrap.txt, review: true }
`;

const TICKETS = `
integration: false
tasks:
  - { id: typo, run: echo fixed > typo.txt }
  - { id: crash, run: echo fixed > crash.txt }
  - { id: idea, agent: claude, mode: acceptEdits, prompt: Write idea.txt, review: true }
`;

const KEEP = { label: 'keep', type: 'plait', workflow: 'shop', onUpstreamChange: 'keep' };

const files = {
  '.plait/workflows/shop.yaml': SHOP,
  '.plait/workflows/tickets.yaml': TICKETS,
  '.vscode/tasks.json': JSON.stringify({
    version: '2.0.0',
    tasks: [{ ...KEEP, problemMatcher: [] }],
  }),
};

const script: Script = ({ prompt, latest, turn }) => {
  if (latest.includes('Add prices')) return writeFile('prices.txt', 'prices');
  if (turn > 0 || prompt.includes('An earlier session')) return say('Done.');
  if (prompt.includes('Write idea') && !prompt.includes('Be brief'))
    return apiError(400, 'Too long.');
  return writeFile(/Write (\w+\.txt)/.exec(prompt)![1]!, prompt);
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const dialog = (text: string) => workbench.page.getByRole('dialog').filter({ hasText: text });
const quickInput = () => workbench.page.locator('.quick-input-widget');
const promptsOf = (text: string) =>
  workbench.modelRequests
    .filter(({ prompt, turn }) => turn === 0 && prompt.includes(text))
    .map(({ prompt }) => prompt);
const subjects = (count: number) => workbench.git('log', '--format=%s', `--max-count=${count}`);

async function enter(question: string, text: string) {
  await quickInput().getByText(question).first().waitFor();
  await quickInput().locator('input.input').fill(text);
  await workbench.page.keyboard.press('Enter');
}

/** Waits until a change to `api` has come through to the review of the last task. */
async function reachesWrap(change: () => Promise<unknown>) {
  const wrap = async () => (await workbench.status('shop')).tasks[2]!;
  const before = (await wrap()).commit;
  await change();
  await expect.poll(wrap).toSatisfy((it) => it.state === 'review' && it.commit !== before);
  await plait.row('wrap', 'needs review').waitFor();
}

async function commit(file: string) {
  await workbench.write(file, file);
  workbench.git('add', file);
  workbench.git('commit', `--message=Add ${file}`);
  return workbench.git('rev-parse', 'HEAD');
}

story({ files, script, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
});

describe('a change to an early task', () => {
  test('Revise says what becomes of later work, and can keep it for once', async () => {
    await plait.press(plait.row('shop'), 'Run Workflow');
    await plait.row('wrap', 'needs review').waitFor();
    await plait.choose(plait.row('api', 'accepted'), 'Revise');
    await quickInput().getByText('The work of "page" is updated by a new session').waitFor();
    await workbench.page.keyboard.insertText('Add prices');
    await quickInput().getByRole('button', { name: 'Later Tasks' }).click();
    await quickInput().getByText('What becomes of the work of "page"?').waitFor();
    await workbench.screenshot('policy-picker');
    await workbench.pick('Keep It If It Passes');
    await quickInput().getByText('The work of "page" is kept').waitFor();
    await workbench.screenshot('revise-with-policy');

    await reachesWrap(() => workbench.page.keyboard.press('Enter'));
    expect(workbench.git('show', 'plait/shop/1/task/page:prices.txt')).toBe('prices');
    expect(promptsOf('Write page')).toHaveLength(1);
  });

  test('Redo names the revisions that it drops, and takes a note', async () => {
    await plait.choose(plait.row('api', 'accepted'), 'Redo');
    await dialog('• Add prices').waitFor();
    await workbench.answer('Add a Note');
    await enter('after its prompt', 'Keep it short');
    await dialog('your note: Keep it short').waitFor();
    await workbench.screenshot('redo-with-note');

    await reachesWrap(() => workbench.answer('Redo'));
    expect(promptsOf('Write api').at(-1)).toContain('Keep it short');
    expect(promptsOf('Write page').at(-1)).toContain('An earlier session did this task');
  });

  test('Run says which work is kept, and asks again if it is to be redone', async () => {
    await commit('news.txt');
    await workbench.write('.plait/workflows/shop.yaml', SHOP.replace('api.txt', 'api.txt well'));
    await plait.choose(plait.row('shop'), 'Run Workflow');
    expect(await dialog('accepted work of 1 task').innerText()).toMatch(
      /page may run.*its work is kept, and updated/,
    );
    await workbench.screenshot('run-keeps-work');
    await workbench.answer('Later Tasks');
    await workbench.pick('Start Afresh');
    expect(await dialog('accepted work of 2 tasks').innerText()).not.toContain('work is kept');
    await workbench.answer('Later Tasks');
    await workbench.pick('Keep It If It Passes');
    await dialog('kept, and checked again').waitFor();
    await workbench.answer('Cancel');
  });

  test('a task of tasks.json keeps it for once', async () => {
    const before = promptsOf('Write page').length;
    await workbench.runTask('keep');
    await dialog('kept, and checked again').waitFor();
    await reachesWrap(() => workbench.answer('Go On with This Run'));
    await workbench.screenshot('task-keeps-work');
    expect(workbench.git('show', 'plait/shop/1/task/page:api.txt')).toContain('api.txt well');
    expect(promptsOf('Write page')).toHaveLength(before);
    workbench.git('restore', '.plait');
  });

  test('the inspector sets it for good, and Preview Run follows', async () => {
    await plait.row('shop').click();
    const graph = graphView(workbench);
    await graph.node('page').click();
    await graph.choose('On upstream change', 'Keep it if it passes');
    const saved = await graph.saved('.plait/workflows/shop.yaml');
    expect(saved).toContain('Write page.txt, onUpstreamChange: keep }');
    await workbench.screenshot('inspector-upstream-change');

    await workbench.write('.plait/workflows/shop.yaml', saved.replace('api.txt', 'api.txt fast'));
    await plait.choose(plait.row('shop'), 'Preview Run');
    await plait.editor.locator('.view-line', { hasText: /kept,.and.checked/ }).waitFor();
    workbench.git('restore', '.plait');
    await workbench.command('View: Close All Editors');
  });
});

describe('a run that is not done', () => {
  test('has its base advanced', async () => {
    await plait.choose(plait.row('shop'), 'Advance the Base');
    await dialog('to the tip of main').waitFor();
    await workbench.screenshot('advance-base');
    await workbench.answer('Advance the Base');
    await plait.notification('now begin from the tip of main').waitFor();
    expect((await workbench.status('shop')).base).toBe(workbench.git('rev-parse', 'main'));
  });

  test('shows its changes so far, and lands a task with its upstream', async () => {
    await plait.choose(plait.row('shop'), 'Show Changes');
    await plait.editor.locator('.view-line', { hasText: /accepted.tasks:.api/ }).waitFor();
    await workbench.screenshot('changes-so-far');

    await plait.choose(plait.row('page', 'accepted'), 'Land Task');
    await quickInput().getByText('This lands "api", "page".').waitFor();
    await workbench.screenshot('land-task');
    await workbench.pick('Write the Commit Message');
    await enter('The commit message.', 'Open the shop');
    await workbench.pick('Squash into main');
    await plait.row('api', 'landed').waitFor();
    expect(subjects(2)).toBe('Open the shop\nAdd news.txt');
    await plait.row('wrap', 'needs review').waitFor();
  });

  test('is discarded after a question, and waits for nobody then', async () => {
    await plait.choose(plait.row('shop'), 'Discard Run');
    await dialog('what has landed').waitFor();
    await workbench.screenshot('discard');
    await workbench.answer('Discard');
    await plait.row('shop', 'discarded').waitFor();
    await plait.waitingRow('wrap').waitFor({ state: 'hidden' });
    expect(workbench.git('branch', '--list', 'plait/shop/*')).toBe('');
    await plait.row('shop').locator('.monaco-tl-twistie').click();
  });
});

describe('unrelated tickets', () => {
  const typo = async () => (await workbench.status('tickets')).tasks[0]!;

  test('one that failed without a result is redone with a note', async () => {
    await plait.press(plait.row('tickets'), 'Run Workflow');
    await plait.row('tickets', 'failed').waitFor();
    await plait.choose(plait.row('idea', 'API error'), 'Redo');
    await workbench.answer('Add a Note');
    await enter('after its prompt', 'Be brief');
    await workbench.answer('Redo');
    await plait.row('idea', 'needs review').waitFor();
  });

  test('have no integration, and one is published without a push unless asked', async () => {
    workbench.git('init', '--bare', '../remote.git');
    workbench.git('remote', 'add', 'origin', '../remote.git');
    await plait.choose(plait.row('typo', 'accepted'), 'Publish Task');
    await workbench.pick('Name the Branch');
    await enter("The branch's name.", 'fix/typo');
    await quickInput().getByText('Create a Local Branch').waitFor();
    await workbench.screenshot('publish');
    await workbench.page.keyboard.press('Enter');

    await plait.row('typo', 'published').waitFor();
    expect(workbench.git('show', 'fix/typo:typo.txt')).toBe('fixed');
    expect(workbench.git('ls-remote', 'origin')).toBe('');
    expect(await plait.row('Integration').count()).toBe(0);
  });

  test('one is synced alone, which outdates what was published, and then pushed', async () => {
    const tip = await commit('more.txt');
    await plait.choose(plait.row('tickets'), 'Show Changes');
    await plait.titleButton('Land Accepted Tasks').waitFor();
    await plait.choose(plait.row('typo'), 'Sync Task');
    await plait.row('typo', /accepted.*out of date/).waitFor();
    // That diff is no longer of what would land.
    await plait.titleButton('Land Accepted Tasks').waitFor({ state: 'hidden' });
    expect((await typo()).baseline).toBe(tip);

    await plait.row('tickets').click();
    const graph = graphView(workbench);
    await graph.node('typo').click();
    await graph.inspector.getByText('The result has changed since.').waitFor();
    expect(await graph.node('@integration').count()).toBe(0);
    await workbench.screenshot('published-out-of-date');
    await graph.inspector.getByRole('button', { name: 'Publish Task' }).click();
    await workbench.pick('Push the Branch');
    await plait.notification('It is pushed to origin.').waitFor();
    expect(workbench.git('ls-remote', 'origin')).toContain((await typo()).published!.commit);
  });

  test("an agent's is synced with the edits that are not saved yet", async () => {
    const idea = async () => (await workbench.status('tickets')).tasks[2]!;
    await plait.row('idea').locator('.monaco-tl-twistie').click();
    await plait.choose(plait.row('idea.txt'), 'Edit in Worktree');
    await plait.editor.locator('.view-line', { hasText: /Write.idea/ }).click();
    await workbench.page.keyboard.insertText(' by hand');
    await plait.editor.locator('.tab.dirty').waitFor();
    await plait.choose(plait.row('idea'), 'Sync Task');
    await dialog('The work of "idea" is updated by a new session').waitFor();
    await workbench.screenshot('sync-agent-task');
    await workbench.answer('Sync');

    const baseline = workbench.git('rev-parse', 'main');
    await expect.poll(idea).toMatchObject({ state: 'review', baseline });
    expect(promptsOf('Write idea').at(-1)).toContain('more.txt');
    expect(workbench.git('show', `${(await idea()).commit}:idea.txt`)).toContain('by hand');
    await plait.row('idea', 'needs review').waitFor();
    await plait.row('tickets').click();
  });

  test('those that were accepted when the picker opened land, one commit each', async () => {
    const graph = graphView(workbench);
    await graph.button('Land Accepted Tasks...').click();
    await quickInput().getByText('Land 2 tasks').waitFor();
    workbench.plait('accept', 'tickets', 'idea');
    await workbench.pick('One Commit per Task');

    await graph.node('crash').getByText('landed').waitFor();
    await plait.row('idea', 'accepted').waitFor();
    expect(subjects(3).split('\n').sort()).toEqual(['Add more.txt', 'crash', 'typo']);
    await workbench.screenshot('landed-tasks');

    await plait.notification('have landed on main').getByRole('button', { name: 'Undo' }).click();
    await workbench.answer('Undo Landing');
    await plait.row('typo', 'accepted').waitFor();
    expect(subjects(1)).toBe('Add more.txt');
  });

  test('one that conflicts with the branch is offered a sync', async () => {
    await commit('crash.txt');
    await plait.choose(plait.row('crash', 'accepted'), 'Land Task');
    await workbench.pick('Merge into main');
    await dialog('Land again when the sync is done').waitFor();
    await workbench.screenshot('ticket-conflicts');
    await workbench.answer('Cancel');
  });

  test("a refusal's remedy can be copied", async () => {
    await workbench.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await plait.choose(plait.row('idea', 'accepted'), 'Publish Task');
    await workbench.pick('Name the Branch');
    await enter("The branch's name.", 'main');
    await workbench.pick('Create a Local Branch');
    const copy = plait.notification('plait publish').getByRole('button', { name: 'Copy Command' });
    await copy.waitFor();
    await workbench.screenshot('remedy');
    await copy.click();
    await expect
      .poll(() => workbench.page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/^plait publish tickets --task idea/);
  });

  test('Run advances the base for a new one, which is delivered with its upstream', async () => {
    const added = '  - { id: notes, dependencies: [idea], run: cp crash.txt notes.txt }\n';
    await workbench.write('.plait/workflows/tickets.yaml', TICKETS + added);
    await plait.row('notes').waitFor();
    await plait.choose(plait.row('tickets'), 'Run Workflow');
    await dialog('from its earlier base?').waitFor();
    await workbench.screenshot('run-advances');
    await workbench.answer('Advance the Base');
    await plait.row('notes', 'accepted').waitFor();
    await plait.row('tickets', 'done').waitFor();

    await plait.choose(plait.row('notes'), 'Publish Task');
    await quickInput().getByText('This publishes "idea", "notes".').waitFor();
    await workbench.page.keyboard.press('Escape');
    await plait.choose(plait.row('notes'), 'Land Task');
    await quickInput().getByText('This lands "idea", "notes".').waitFor();
    await workbench.pick('Squash into main');
    await plait.row('notes', 'landed').waitFor();
    expect(workbench.git('show', '--format=', '--name-only')).toBe('idea.txt\nnotes.txt');
  });

  test('Undo takes back no landing that was made after it asked', async () => {
    await plait.choose(plait.row('tickets'), 'Undo Landing');
    await dialog('the landing of idea, notes').waitFor();
    workbench.plait('land', 'tickets', '--undo');
    await plait.row('notes', 'accepted').waitFor();
    workbench.plait('land', 'tickets', '--task', 'notes', '-m', 'Land it anew');
    await plait.row('notes', 'landed').waitFor();
    await workbench.answer('Undo Landing');
    await plait.notification('followed by another, so nothing was done').waitFor();
    expect(subjects(1)).toBe('Land it anew');
  });
});
