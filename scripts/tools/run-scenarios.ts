// The states in which record-run-fixture.ts leaves a run. The stored-runs tests go on from each.
import { stringify } from 'yaml';
import type { RunStatus } from '../../src/protocol/status';
import { writeFiles } from './new-repository';
import { rateLimit, say, writeFile, type Reply } from './replies';
import type { Script } from './scripted-agents';

/** A new repository, and the Plait that is being recorded. */
export interface Recording {
  checkout: string;
  git(...args: string[]): Promise<string>;
  /** Throws unless the command exits with `code`. */
  plait(code: number, ...args: string[]): Promise<RunStatus>;
  /** Resolves once the condition holds of the workflow `flow`. */
  until(condition: (status: RunStatus) => boolean): Promise<void>;
}

export interface Scenario {
  /** What the agents' model answers. */
  script?: Script;
  /** When it returns, the runner is killed. */
  play(recording: Recording): Promise<void>;
}

const CLAUDE = { agent: 'claude', mode: 'acceptEdits' };
const CODEX = { agent: 'codex', mode: 'yolo' };

/** Notes outside the repository that it ran, so that a test can tell if it runs again. */
function command(id: string, more: object = {}, run = `echo ${id} > ${id}.txt`): object {
  return { id, run: `echo $PLAIT_TASK >> "$NOTES/notes"; ${run}`, ...more };
}

function defineWorkflow({ checkout }: Recording, definition: object): Promise<void> {
  return writeFiles(checkout, { '.plait/workflows/flow.yaml': stringify(definition) });
}

/** Writes the file that the prompt names, as in "Write a.txt", and then gives the reply. */
function writeThen(reply: () => Reply | Promise<Reply>): Script {
  return ({ prompt, turn }) =>
    turn === 0 ? writeFile(prompt.replace('Write ', ''), 'by the agent\n') : reply();
}

function midSession(agent: object): Scenario {
  let isInTurn = false;
  return {
    script: writeThen(() => {
      isInTurn = true;
      return new Promise(() => undefined);
    }),
    async play(recording) {
      await writeFiles(recording.checkout, { '.gitignore': '.env\n', '.env': 'copied\n' });
      await defineWorkflow(recording, {
        workspace: { setup: 'echo setup >> "$NOTES/notes"; touch setup.txt', copy: ['.env'] },
        tasks: [
          command('first'),
          { id: 'agent', dependencies: ['first'], prompt: 'Write begun.txt', ...agent },
        ],
      });
      await recording.plait(0, 'run', 'flow', '--detach');
      await recording.until(({ usage }) => isInTurn && usage.outputTokens > 0);
    },
  };
}

const rateLimited: Scenario = {
  script: writeThen(() => rateLimit(Date.now() + 3_600_000)),
  async play(recording) {
    const agent = { id: 'agent', dependencies: ['first'], prompt: 'Write begun.txt', ...CLAUDE };
    await defineWorkflow(recording, { tasks: [command('first'), agent] });
    await recording.plait(0, 'run', 'flow', '--detach');
    await recording.until(({ tasks }) => tasks.some(({ reason }) => reason === 'rate-limit'));
  },
};

/** A person has resolved one of its two files. */
const openConflict: Scenario = {
  async play(recording) {
    const paint = (id: string): object => command(id, {}, `echo ${id} | tee door.txt > wall.txt`);
    await defineWorkflow(recording, {
      mergeConflictAgent: false,
      tasks: [paint('red'), paint('blue'), command('last', { dependencies: ['red', 'blue'] })],
    });
    const { tasks } = await recording.plait(3, 'run', 'flow');
    await writeFiles(conflictWorktree(tasks), { 'door.txt': 'purple\n' });
  },
};

/** One snapshot is restored and waits for review. The pause holds back the other. */
const restoring: Scenario = {
  async play(recording) {
    const tasks = ['restored', 'pending'].map((id) =>
      command(id, {}, `echo saved > ${id}.txt; exit 1`),
    );
    await defineWorkflow(recording, { tasks: [command('first'), ...tasks] });
    await recording.plait(1, 'run', 'flow');
    await recording.plait(0, 'skip', 'flow', 'restored');
    await recording.plait(0, 'skip', 'flow', 'pending');
    await recording.plait(0, 'wait', 'flow');
    await recording.plait(0, 'restore', 'flow', 'restored');
    await recording.plait(3, 'wait', 'flow');
    await recording.plait(0, 'pause', 'flow');
    await recording.plait(0, 'restore', 'flow', 'pending');
    await recording.plait(3, 'wait', 'flow');
  },
};

/** Task 1 is accepted, 2 waits for review, and 3 has not started. */
const board: Scenario = {
  script: writeThen(() => say('Done.')),
  async play(recording) {
    const settings = stringify({ defaults: { ...CLAUDE, review: true } });
    await writeFiles(recording.checkout, { '.plait/board.yaml': settings });
    await recording.plait(0, 'board', 'create', 'Write 1.txt');
    await recording.plait(0, 'board', 'create', 'Write 2.txt', '--blocked-by', '1');
    await recording.plait(0, 'board', 'create', 'Write 3.txt', '--blocked-by', '2');
    await recording.plait(3, 'board', 'run');
    await recording.plait(0, 'accept', 'board', '1');
    await recording.plait(3, 'wait', 'board');
  },
};

const sharedWorkspace: Scenario = {
  async play(recording) {
    await defineWorkflow(recording, {
      executionMode: 'shared-workspace',
      tasks: [
        command('first'),
        command('reviewed', { dependencies: ['first'], review: true }),
        command('last', { dependencies: ['reviewed'] }, 'cat first.txt reviewed.txt > last.txt'),
      ],
    });
    await recording.plait(3, 'run', 'flow');
  },
};

const landed: Scenario = {
  async play(recording) {
    await defineWorkflow(recording, { tasks: [command('a'), command('b')] });
    await recording.plait(0, 'run', 'flow');
    await recording.plait(0, 'land', 'flow');
  },
};

/**
 * A paused run with a failed check, a result accepted despite one, and a revision not yet sent.
 * Of a person's two commits on the integration branch, the run has taken in the first.
 */
const decisions: Scenario = {
  script: writeThen(() => say('Done.')),
  async play(recording) {
    const commitOnIntegration = async (file: string): Promise<void> => {
      await recording.git('switch', 'plait/flow/1/integration');
      await writeFiles(recording.checkout, { [file]: 'by a person\n' });
      await recording.git('add', file);
      await recording.git('commit', `--message=Add ${file}`);
      await recording.git('switch', 'main');
    };
    await defineWorkflow(recording, { tasks: [command('first')] });
    await recording.plait(0, 'run', 'flow');
    await commitOnIntegration('taken-in.txt');
    await recording.plait(0, 'run', 'flow');
    await defineWorkflow(recording, {
      defaults: { ...CLAUDE, fixAttempts: 0 },
      tasks: [
        command('first'),
        { id: 'failed', prompt: 'Write failed.txt', check: 'test -e "$NOTES/fixed"' },
        command('overridden', { check: 'echo It is wrong.; exit 1' }),
        command('reviewed', { check: 'true', review: true }),
        { id: 'revised', prompt: 'Write revised.txt', review: true },
      ],
    });
    await recording.plait(3, 'run', 'flow');
    await recording.plait(0, 'accept', 'flow', 'overridden');
    await recording.plait(0, 'accept', 'flow', 'reviewed');
    await recording.plait(3, 'wait', 'flow');
    await recording.plait(0, 'pause', 'flow');
    await recording.plait(0, 'revise', 'flow', 'revised', '-m', 'Add a second file.');
    await commitOnIntegration('not-taken-in.txt');
  },
};

/** The last review of a run that went through a conflict, a failed check, a skip and a sync. */
const review: Scenario = {
  script({ turn, latest }) {
    if (turn === 0) return writeFile('wall.txt', 'green\n');
    return latest.includes('not accepted') ? writeFile('wall.txt', 'purple\n') : say('Painted.');
  },
  async play(recording) {
    await defineWorkflow(recording, {
      defaults: CLAUDE,
      mergeConflictAgent: false,
      finalCheck: 'test -f wall.txt',
      tasks: [
        command('red', {}, 'echo red > colour.txt'),
        command('blue', {}, 'echo blue > colour.txt'),
        {
          id: 'paint',
          dependencies: ['red', 'blue'],
          prompt: 'Paint the wall.',
          outputs: ['wall.txt'],
          check: 'cmp colour.txt wall.txt',
        },
        command('dropped', {}, 'echo half > dropped.txt; exit 1'),
        command('sign', { dependencies: ['paint'], review: true }, 'echo signed > sign.txt'),
      ],
    });
    const { tasks } = await recording.plait(3, 'run', 'flow');
    await writeFiles(conflictWorktree(tasks), { 'colour.txt': 'purple\n' });
    await recording.plait(0, 'finish', 'flow', 'paint');
    await recording.plait(0, 'skip', 'flow', 'dropped');
    await recording.git('commit', '--allow-empty', '--message=Move on');
    await recording.plait(3, 'sync', 'flow');
  },
};

/** A run with an input, whose items are accepted and whose candidates wait for a person's choice. */
const choosing: Scenario = {
  async play(recording) {
    const answer = 'echo "$PLAIT_INPUT_TICKET $PLAIT_CANDIDATE" > answer.txt';
    await defineWorkflow(recording, {
      inputs: { ticket: { description: 'Its number' } },
      tasks: [
        command('plan', {}, 'printf "a\\nb\\n" > list.txt'),
        command(
          'each',
          { dependencies: ['plan'], forEach: { lines: 'list.txt' } },
          'touch "$PLAIT_ITEM.txt"',
        ),
        command('try', { candidates: 3, check: '! grep -q 2$ answer.txt' }, answer),
        command('last', { dependencies: ['each', 'try'] }, 'cp answer.txt last.txt'),
      ],
    });
    await recording.plait(3, 'run', 'flow', '--set', 'ticket=7');
  },
};

/** An agent of the user's own, which notes its launch and runs its prompt's first line. */
const OWN_AGENT = {
  command: [
    ...['sh', '-c', 'echo $PLAIT_TASK >> "$NOTES/notes"; eval "$(echo "$1" | head -n 1)"', 'sh'],
    '${{ prompt }}',
  ],
};

/** One of its tasks has failed halfway. The other has passed a reviewer, and waits for a person. */
const declaredAgent: Scenario = {
  script: () => say('PLAIT: pass'),
  async play(recording) {
    await defineWorkflow(recording, {
      agents: { mine: OWN_AGENT },
      defaults: { agent: 'mine' },
      budget: { tokens: 1_000_000 },
      tasks: [
        { id: 'failed', prompt: 'echo step >> failed.txt; test -e "$NOTES/fixed"' },
        {
          id: 'reviewed',
          prompt: 'echo reviewed > reviewed.txt',
          check: [{ agent: 'claude', prompt: 'Review it.' }],
          review: true,
        },
      ],
    });
    await recording.plait(3, 'run', 'flow');
  },
};

/** One task is landed, one is published, and one, for a container, was not asked for. */
const partlyDelivered: Scenario = {
  async play(recording) {
    const contained = command('contained', { runsOn: { container: { image: 'example' } } });
    await defineWorkflow(recording, { tasks: [command('a'), command('b'), contained] });
    await recording.plait(0, 'run', 'flow', '--task', 'a', '--task', 'b');
    await recording.plait(0, 'publish', 'flow', '--task', 'b', '--branch', 'for-review');
    await recording.plait(0, 'land', 'flow', '--task', 'a');
  },
};

/** Task 1 is done and has proposed 4. Task 2 is manual, and 3 has settings of its own. */
const steeredBoard: Scenario = {
  async play(recording) {
    const settings = { agents: { mine: OWN_AGENT }, defaults: { agent: 'mine' } };
    await writeFiles(recording.checkout, {
      '.plait/board.yaml': stringify({ ...settings, followUps: 'propose' }),
    });
    const create = (...args: string[]): Promise<unknown> =>
      recording.plait(0, 'board', 'create', ...args);
    await create('touch 1.txt; node "$CLI" board create "cp 1.txt 4.txt"');
    await create('Get a key', '--manual');
    await create('touch 3.txt', '--blocked-by', '2', '--check', 'test -e 3.txt', '--review');
    await recording.plait(0, 'board', 'run');
  },
};

function conflictWorktree(tasks: RunStatus['tasks']): string {
  const worktree = tasks.find(({ reason }) => reason === 'conflict')?.worktree;
  if (!worktree) throw new Error('The run has no open conflict.');
  return worktree;
}

export const SCENARIOS: Record<string, Scenario> = {
  review,
  'mid-session-claude': midSession(CLAUDE),
  'mid-session-codex': midSession(CODEX),
  'rate-limited': rateLimited,
  'open-conflict': openConflict,
  restoring,
  board,
  'shared-workspace': sharedWorkspace,
  landed,
  decisions,
  choosing,
  'declared-agent': declaredAgent,
  'partly-delivered': partlyDelivered,
  'steered-board': steeredBoard,
};
