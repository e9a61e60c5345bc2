import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { asExpected, EXIT, exitCodeOfError, explain, Problem } from '../common/problem';
import { VERSION } from '../common/version';
import { printable } from '../common/words';
import { BUILT_IN_NAMES, UPSTREAM_POLICIES } from '../workflow/model';
import { addBoardCommands } from './board-program';
import { answer, writeLines, type Invocation } from './invocation';

/** Each command's code is loaded only when it runs, which keeps every one of them quick to start. */
const load = {
  files: () => import('./commands/files'),
  run: () => import('./commands/run'),
  status: () => import('./commands/status'),
  inspect: () => import('./commands/inspect'),
  steer: () => import('./commands/steer'),
  land: () => import('./commands/land'),
  publish: () => import('./commands/publish'),
  upkeep: () => import('./commands/upkeep'),
};

/** Runs `plait <args>`, and resolves with its exit code. */
export async function runCli(args: string[], cli: Invocation): Promise<number> {
  let exitCode: number = EXIT.success;
  try {
    await createProgram(cli, (code) => (exitCode = code)).parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    const json = args.includes('--json');
    if (!(error instanceof CommanderError)) return reportFailure(cli, error, json);
    if (error.exitCode === 0) return EXIT.success;
    const usage = new Problem('usage', error.message, 'See `plait --help`.', 'invalid');
    return json ? reportFailure(cli, usage, json) : EXIT.invalid;
  }
}

/** Returns the exit code. */
function reportFailure(cli: Invocation, error: unknown, json: boolean): number {
  const problem = asExpected(error) ?? new Problem('internal', explain(error), '');
  const { code, message, remedy } = problem;
  writeLines(cli.stderr, [`plait: ${message}`, remedy].filter(Boolean).map(printable));
  if (json) answer(cli, { json }, { ok: false, error: { code, message, remedy } }, () => []);
  return exitCodeOfError(problem);
}

function createProgram(cli: Invocation, setExitCode: (code: number) => void): Command {
  const program = new Command('plait')
    .description('Run a graph of coding tasks, each in a fresh agent session in its own worktree.')
    .version(VERSION)
    .configureOutput({
      writeOut: (text) => cli.stdout.write(text),
      writeErr: (text) => cli.stderr.write(text),
    })
    .exitOverride();

  /** `action` gets the invocation, the arguments and the options, and returns the exit code. */
  const command = (
    usage: string,
    description: string,
    action: () => Promise<(cli: Invocation, ...args: never[]) => Promise<number>>,
  ): Command =>
    program
      .command(usage)
      .description(description)
      .option('--json', 'print one JSON document; progress goes to standard error')
      .action(async (...args: unknown[]) => {
        setExitCode(await (await action())(cli, ...(args as never[])));
      });

  program.commandsGroup('Workflow files:');
  command('init', 'write an example workflow', async () => (await load.files()).init);
  command('validate <workflow>', 'check a workflow', async () => (await load.files()).validate);
  command('graph <workflow>', 'draw a workflow', async () => (await load.files()).graph).addOption(
    new Option('--format <format>').choices(['text', 'mermaid', 'dot']).default('text'),
  );

  program.commandsGroup('Running:');
  withRunFlags(
    command(
      'run <workflow>',
      'run what is needed, and follow it',
      async () => (await load.run()).run,
    ),
  )
    .option('--set <name=value>', 'an input; name=@file reads a file (repeatable)', collect)
    .option('--as <alias>', 'a run of its own, known as <workflow>@<alias>')
    .option('--after <workflow>', 'wait until that is done, and start from its result');
  withWatchFlags(
    command('do <prompt>', 'run one task, with no file', async () => (await load.run()).runOneTask),
  )
    .option('--agent <agent>', BUILT_IN_NAMES.join(', '))
    .option('--mode <mode>', 'what the agent may do without asking')
    .option('--model <model>', 'by any name that the agent knows')
    .option('--effort <effort>', 'how hard the model thinks')
    .option('--check <command>', 'what must pass (repeatable)', collect)
    .option('--candidates <n>', 'do it several times, and choose', wholeNumber);
  command(
    'wait <workflow>',
    'follow until nothing can advance without a person',
    async () => (await load.run()).wait,
  );
  command('pause <workflow>', 'start nothing new', async () => (await load.steer()).pause);
  command(
    'stop <workflow> [task]',
    'interrupt; work is kept',
    async () => (await load.steer()).stop,
  ).addOption(oneCandidate());

  program.commandsGroup('Looking:');
  command('status [workflow]', 'show the state of runs', async () => (await load.status()).status)
    .option('--watch', 'keep showing changes until interrupted')
    .addOption(new Option('--markdown', 'a report for a pull request').conflicts(['watch', 'json']))
    .addOption(earlierRun().conflicts('watch'));
  command(
    'history <workflow> [task]',
    'runs, attempts, sessions, verdicts and decisions',
    async () => (await load.status()).history,
  );
  command(
    'logs <workflow> <task>',
    "a task's conversations and its terminal, as text",
    async () => (await load.inspect()).logs,
  )
    .option('-f, --follow', 'go on for as long as the task is live')
    .addOption(oneCandidate())
    .addOption(earlierRun().conflicts('follow'));
  command(
    'attach <workflow> <task>',
    "a task's live terminal (Ctrl+] leaves)",
    async () => (await load.inspect()).attach,
  ).addOption(oneCandidate());
  command(
    'diff <workflow> [task]',
    "a task's changes, or the run's so far",
    async () => (await load.inspect()).diff,
  )
    .option('--stat', 'only the files, and how many lines changed')
    .addOption(oneCandidate())
    .addOption(earlierRun());

  program.commandsGroup('Deciding:');
  command('accept <workflow> <task>', 'take a result', async () => (await load.steer()).accept)
    .addOption(onlyCommit())
    .addOption(oneCandidate());
  command(
    'choose <workflow> <task>',
    "make one of a task's candidates the winner",
    async () => (await load.steer()).choose,
  )
    .argument('<n>', 'the candidate, counted from 1', wholeNumber)
    .addOption(upstreamPolicy());
  command(
    'revise <workflow> <task>',
    'send a message to the same session',
    async () => (await load.steer()).revise,
  )
    .requiredOption('-m, --message <text>', 'what to tell the agent')
    .addOption(oneCandidate())
    .addOption(upstreamPolicy());
  command('redo <workflow> <task>', 'start a task afresh', async () => (await load.steer()).redo)
    .option('-m, --message <text>', 'a note for the new session')
    .option('--keep-resolutions', 'do not open the conflicts in its baseline again')
    .addOption(oneCandidate())
    .addOption(upstreamPolicy());
  command('skip <workflow> <task>', 'go on without a task', async () => (await load.steer()).skip);
  command(
    'restore <workflow> <task> [snapshot]',
    "make a snapshot (the latest by default) or any commit the task's result, for review",
    async () => (await load.steer()).restore,
  );
  command(
    'finish <workflow> <task>',
    'take the worktree of a live session or a resolved conflict as it is',
    async () => (await load.steer()).finish,
  )
    .addOption(oneCandidate())
    .option('--when-idle', "when the agent's turn ends")
    .option('--drop-both', "take a conflict's resolution although it has neither side's change");

  program.commandsGroup('Landing:');
  command(
    'sync <workflow> [task]',
    'bring the integration, or one task, up to date with the base branch',
    async () => (await load.run()).sync,
  )
    .option('--onto <branch>', 'move the run to another branch')
    .option('--advance', "also start the tasks that have not started from the branch's tip")
    .addOption(upstreamPolicy());
  command('land <workflow>', 'merge into the current branch', async () => (await load.land()).land)
    .option('--task <id...>', 'only these tasks and their upstream; the run goes on')
    .addOption(
      new Option('--accepted', 'only the tasks that are accepted so far').conflicts('task'),
    )
    .addOption(new Option('--squash', 'as one commit').conflicts('mark'))
    .addOption(
      new Option('--linear', 'as one commit per task, with no merge').conflicts(['squash', 'mark']),
    )
    .addOption(
      new Option(
        '-m, --message <text>',
        'the message of the merge or the squashed commit',
      ).conflicts(['linear', 'mark']),
    )
    .option('--mark', 'only record that it has landed elsewhere')
    .option('--no-check', 'do not run finalCheck on what would land')
    .addOption(onlyCommit())
    .addOption(
      new Option('--undo', 'take back the last landing').conflicts([
        'squash',
        'linear',
        'message',
        'mark',
        'commit',
      ]),
    );
  command(
    'publish <workflow>',
    'put the result on an ordinary branch; the run stays open',
    async () => (await load.publish()).publish,
  )
    .option('--task <id>', 'only this task and its upstream')
    .option('--branch <name>', 'the branch, which is remembered')
    .option('--push', 'also push it, never by force')
    .option('--pr', 'also push it, and open or update its pull request with gh');
  command(
    'discard <workflow>',
    'close a run without landing; its work is kept as snapshots',
    async () => (await load.publish()).discard,
  );

  program.commandsGroup('The task board:');
  const board = program.command('board').description('a shared task graph that grows as you work');
  addBoardCommands(cli, board);
  withRunFlags(board.command('run').description('do each ready task in a fresh session'))
    .option('--max-tasks <n>', 'the most tasks to do (default: 50 more than now)', wholeNumber)
    .option('--json', 'print one JSON document; progress goes to standard error')
    .action(async (_options, self: Command) => {
      setExitCode(await (await load.run()).runBoard(cli, self.optsWithGlobals()));
    });
  program
    .command('mcp')
    .description('serve the board and workflow tools to an agent, on standard input and output')
    .option('--dir <folder>', 'the board, if not .tasks/ in the main checkout')
    .action(({ dir }: { dir?: string }) => {
      // A bundle of its own: merely parsing the SDK would slow down every other command.
      const { serve } = createRequire(__filename)('./mcp.js') as typeof import('../mcp/server');
      return serve(dir === undefined ? undefined : resolve(cli.cwd, dir));
    });

  program.commandsGroup('Upkeep:');
  command(
    'clean',
    'remove idle worktrees, leftover containers and the branches of closed runs',
    async () => (await load.upkeep()).clean,
  );
  command('doctor', 'show tools and versions', async () => (await load.upkeep()).doctor);
  command('shutdown', 'stop the runner and its tasks', async () => (await load.upkeep()).shutdown);
  return program;
}

function withRunFlags(command: Command): Command {
  return withWatchFlags(command)
    .option('--task <id>', 'run only this task and its upstream (repeatable)', collect)
    .option('--fresh', 'start a new run from the current base')
    .option('--dry-run', 'say what would run and why')
    .addOption(upstreamPolicy());
}

/** Who and what watches over a run. */
function withWatchFlags(command: Command): Command {
  return command
    .option('--detach', 'return once the run is under way')
    .option('--budget <limit>', 'the most to spend: 5, usd=5, tokens=2M, or none')
    .option('--unattended', 'fail a task that would wait for an approval or an answer');
}

function upstreamPolicy(): Option {
  const description = "this once, what becomes of agents' work when what it inherits changes";
  return new Option('--on-upstream-change <policy>', description).choices(UPSTREAM_POLICIES);
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, such as 1.');
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function oneCandidate(): Option {
  return new Option('--candidate <n>', "one of the task's candidates").argParser(wholeNumber);
}

function onlyCommit(): Option {
  return new Option('--commit <sha>', 'refuse any other result than this one');
}

function earlierRun(): Option {
  return new Option('--run <number>', 'an earlier run').argParser(wholeNumber);
}
