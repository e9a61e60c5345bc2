import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../common/version';
import { addBoardCommands } from './board-program';

/** Each command's code is loaded only when it runs, which keeps every one of them quick to start. */
const load = {
  files: () => import('./commands/files'),
  run: () => import('./commands/run'),
  status: () => import('./commands/status'),
  inspect: () => import('./commands/inspect'),
  attach: () => import('./commands/attach'),
  steer: () => import('./commands/steer'),
  upkeep: () => import('./commands/upkeep'),
};

export function createProgram(): Command {
  const program = new Command('plait')
    .description('Run a graph of coding tasks, each in a fresh agent session in its own worktree.')
    .version(VERSION)
    .exitOverride();

  /** `action` gets the arguments, then the options, and returns the exit code. */
  const command = (
    usage: string,
    description: string,
    action: () => Promise<(...args: never[]) => Promise<number>>,
  ): Command =>
    program
      .command(usage)
      .description(description)
      .option('--json', 'print one JSON document; progress goes to standard error')
      .action(async (...args: unknown[]) => {
        process.exitCode = await (await action())(...(args as never[]));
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
  );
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
  );

  program.commandsGroup('Looking:');
  command('status [workflow]', 'show where runs stand', async () => (await load.status()).status)
    .option('--watch', 'keep showing changes until interrupted')
    .addOption(earlierRun().conflicts('watch'));
  command(
    'logs <workflow> <task>',
    "a task's terminal as text",
    async () => (await load.inspect()).logs,
  )
    .option('-f, --follow', 'go on for as long as the task is live')
    .addOption(earlierRun().conflicts('follow'));
  command(
    'attach <workflow> <task>',
    "a task's live terminal (Ctrl+] leaves)",
    async () => (await load.attach()).attach,
  );
  command(
    'diff <workflow> [task]',
    "a task's changes, or the whole run's",
    async () => (await load.inspect()).diff,
  ).addOption(earlierRun());

  program.commandsGroup('Deciding:');
  command('accept <workflow> <task>', 'take a result', async () => (await load.steer()).accept);
  command(
    'revise <workflow> <task>',
    'send a message to the same session',
    async () => (await load.steer()).revise,
  ).requiredOption('-m, --message <text>', 'what to tell the agent');
  command('redo <workflow> <task>', 'start a task afresh', async () => (await load.steer()).redo);
  command('skip <workflow> <task>', 'go on without a task', async () => (await load.steer()).skip);
  command(
    'restore <workflow> <task> [snapshot]',
    "make a snapshot (the latest by default) the task's result, for review",
    async () => (await load.steer()).restore,
  );
  command(
    'finish <workflow> <task>',
    'take the worktree of a live session or a resolved conflict as it is',
    async () => (await load.steer()).finish,
  ).option('--when-idle', "when the agent's turn ends");

  program.commandsGroup('Landing:');
  command('sync <workflow>', 'catch up with the base branch', async () => (await load.run()).sync);
  command('land <workflow>', 'merge into the current branch', async () => (await load.steer()).land)
    .addOption(new Option('--squash', 'as one commit').conflicts('mark'))
    .option('--mark', 'only record that it has landed elsewhere');

  program.commandsGroup('The task board:');
  const board = program.command('board').description('a shared task graph that grows as you work');
  addBoardCommands(board);
  withRunFlags(board.command('run').description('do each ready task in a fresh session'))
    .option('--max-tasks <n>', 'the most tasks to do (default: 50 more than now)', wholeNumber)
    .option('--json', 'print one JSON document; progress goes to standard error')
    .action(async (_options, self: Command) => {
      process.exitCode = await (await load.run()).runBoard(self.optsWithGlobals());
    });
  program
    .command('mcp')
    .description('serve the board and workflow tools to an agent, on standard input and output')
    .option('--dir <folder>', 'the board, if not .tasks/ in the main checkout')
    .action(async (options: { dir?: string }) => (await import('./commands/mcp')).mcp(options));

  program.commandsGroup('Upkeep:');
  command(
    'clean',
    'remove idle worktrees and landed branches',
    async () => (await load.upkeep()).clean,
  );
  command('doctor', 'show tools and versions', async () => (await load.upkeep()).doctor);
  command('shutdown', 'stop the runner and its tasks', async () => (await load.upkeep()).shutdown);
  return program;
}

function withRunFlags(command: Command): Command {
  return command
    .option('--task <id>', 'run only this task and its upstream (repeatable)', collect)
    .option('--fresh', 'start a new run from the current base')
    .option('--dry-run', 'say what would run and why')
    .option('--detach', 'return once the run is under way');
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, such as 1.');
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function earlierRun(): Option {
  return new Option('--run <number>', 'an earlier run').argParser(wholeNumber);
}
