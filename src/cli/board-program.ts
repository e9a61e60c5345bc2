import { Option, type Command } from 'commander';
import { STATUSES } from '../board/task';

type Actions = typeof import('./commands/board');

/** `plait board …`, but for `run`, which takes the flags of `plait run`. */
export function addBoardCommands(board: Command): void {
  const command = (usage: string, description: string, name: keyof Actions): Command =>
    board
      .command(usage)
      .description(description)
      .option('--json', 'print one JSON document')
      .action(async (...args: unknown[]) => {
        const action: (...args: never[]) => Promise<void> = (await import('./commands/board'))[
          name
        ];
        const self = args.at(-1) as Command;
        await action(
          ...([...(self.processedArgs as unknown[]), self.optsWithGlobals()] as never[]),
        );
      });

  board.option('--dir <folder>', 'the board, if not .tasks/ in the main checkout');
  board.configureHelp({ showGlobalOptions: true });

  command('create <subject>', 'add a task', 'create')
    .option('--description <text>', 'all that someone new to it needs to know')
    .option('--blocked-by <id...>', 'tasks that have to be completed first');
  command('list', 'list the tasks', 'list')
    .addOption(new Option('--status <status>').choices(STATUSES))
    .option('--ready', 'only those that can be claimed now');
  command('get <id>', 'show a task', 'get');
  command('update <id>', 'change a task', 'update')
    .option('--subject <text>')
    .option('--description <text>')
    .option('--blocked-by [id...]', 'the whole list of blockers; no id clears it');
  command('claim [id]', 'take a task, by default the next ready one', 'claim')
    .requiredOption('--owner <name>', 'who takes it')
    .option('--lease <duration>', 'how long the claim lasts (default: 30m)');
  command('complete <id>', 'mark a task as completed', 'complete').option(
    '--owner <name>',
    'refuse if someone else holds it',
  );
  command('release <id>', 'give up a claim', 'release');
  command('delete <id>', 'remove a task', 'remove');
  command('render', 'draw the board as text', 'render');
}
