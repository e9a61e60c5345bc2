import { Option, type Command } from 'commander';
import { STATUSES } from '../board/task';
import { BUILT_IN_NAMES } from '../workflow/model';
import type { Invocation } from './invocation';

type Action = (cli: Invocation, ...args: never[]) => Promise<void>;

const tasks = (name: keyof typeof import('./commands/board')) => async (): Promise<Action> =>
  (await import('./commands/board'))[name];

/** `plait board …`, except `run`, which takes the flags of `plait run`. */
export function addBoardCommands(cli: Invocation, board: Command): void {
  const command = (usage: string, description: string, load: () => Promise<Action>): Command =>
    board
      .command(usage)
      .description(description)
      .option('--json', 'print one JSON document')
      .action(async (...args: unknown[]) => {
        const self = args.at(-1) as Command;
        const given = [...(self.processedArgs as unknown[]), self.optsWithGlobals()];
        await (
          await load()
        )(cli, ...(given as never[]));
      });

  board.option('--dir <folder>', 'the board, if not .tasks/ in the main checkout');
  board.configureHelp({ showGlobalOptions: true });

  withSettings(
    command('create <subject>', 'add a task', tasks('create'))
      .option('--id <id>', 'its id, in place of the next one')
      .option('--description <text>', 'all that someone new to it needs to know')
      .option('--blocked-by [id...]', 'tasks that have to be completed first')
      .option('--blocks <id...>', 'tasks that have to wait for it'),
  );
  command('list', 'list the tasks', tasks('list'))
    .addOption(new Option('--status <status>').choices(STATUSES))
    .option('--ready', 'only those that can be claimed now')
    .option('--unlanded', 'only completed ones whose result has not landed');
  command('get <id>', 'show a task', tasks('get'));
  withSettings(
    command('update <id>', 'change a task; an empty value removes a setting', tasks('update'))
      .option('--subject <text>')
      .option('--description <text>')
      .option('--blocked-by [id...]', 'the whole list of blockers; no id clears it')
      .option('--landed', 'record that its result has landed in a way that git cannot show'),
  );
  command('claim [id]', 'take a task, by default the next ready one', tasks('claim'))
    .requiredOption('--owner <name>', 'who takes it')
    .option('--lease <duration>', 'how long the claim lasts (default: 30m)');
  command('complete <id>', 'mark a task as completed', tasks('complete')).option(
    '--owner <name>',
    'refuse if someone else holds it',
  );
  command('release <id>', 'give up a claim', tasks('release'));
  command('reopen <id>', 'take back a completion', tasks('reopen'));
  command('approve <id>', 'let a task that an agent proposed be done', tasks('approve'));
  command('delete <id>', 'remove a task', tasks('remove'));
  command('render', 'draw the board as text', tasks('render'));
  command(
    'import <file>',
    'add or update the tasks of a Task Master, beads, Spec Kit or Kiro list',
    async () => (await import('./commands/board-import')).importList,
  )
    .option('--tag <name>', "one of Task Master's lists (default: its current one)")
    .option('--dry-run', 'say what would change');
  command(
    'push [remote]',
    'send results and unfinished work to a remote',
    async () => (await import('./commands/board-exchange')).push,
  );
  command(
    'fetch [remote]',
    'get the results and unfinished work that others have pushed',
    async () => (await import('./commands/board-exchange')).fetch,
  );
}

function withSettings(command: Command): Command {
  return command
    .option(
      '--agent <name>',
      `who does it in a board run: ${BUILT_IN_NAMES.join(', ')}, or one of board.yaml`,
    )
    .option('--model <name>', "the agent's model")
    .option('--mode <mode>', 'what the agent may do without asking')
    .option(
      '--check <command>',
      'must pass before its result is accepted (repeatable)',
      (value, earlier?: string[]) => [...(earlier ?? []), value],
    )
    .option('--review', 'stop for your decision on its result')
    .option('--no-review', 'do not, whatever the defaults say')
    .option('--manual', 'only a person does it')
    .option('--no-manual', 'agents may do it');
}
