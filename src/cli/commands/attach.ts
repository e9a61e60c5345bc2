import { EXIT } from '../../common/exit-codes';
import type { Attachment } from '../../protocol/client';
import { taskIn } from '../../protocol/status';
import { withRun } from '../context';
import { answer, type OutputOptions } from '../output';

/** Ctrl+], as plain terminals, the kitty protocol and xterm's modifyOtherKeys send it. */
const LEAVE_KEYS = ['\x1d', '\x1b[93;5u', '\x1b[27;5;93~'];

/** Undoes the modes that an agent's interface may have set. */
const RESTORE_TERMINAL = [
  '\x1b[<99u\x1b[>4;0m', // keyboard protocols
  '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l', // mouse
  '\x1b[?1004l\x1b[?2004l\x1b[?1l', // focus reports, bracketed paste, cursor keys
  '\x1b[?1049l\x1b[r\x1b[0m\x1b[?25h\x1b[999;1H\r\n', // screen, margins, colours, cursor
].join('');

export function attach(nameOrPath: string, task: string, options: OutputOptions): Promise<number> {
  return withRun(nameOrPath, async ({ client, workflow, caller }) => {
    const status = await client.request('status', { workflow });
    const current = status && taskIn(status, task);
    if (current?.state === 'review') await client.request('resume', { workflow, task, caller });

    const screen = options.json ? process.stderr : process.stdout;
    let ended = (): void => undefined;
    const taskEnded = new Promise<false>((resolve) => (ended = () => resolve(false)));
    const write = (data: string): Promise<void> =>
      new Promise((done) => screen.write(data, () => done()));
    // Before anything is drawn, or a quick Enter would arrive as a line feed. Node undoes it on exit.
    if (process.stdin.isTTY) process.stdin.setRawMode(true);
    const attachment = await client.attach({ workflow, task, ...sizeOf(screen) }, { write, ended });
    const left = await Promise.race([forwardKeys(attachment, screen), taskEnded]);

    attachment.detach();
    if (process.stdin.isTTY) process.stdin.setRawMode(false);
    process.stdin.destroy();
    if (screen.isTTY) screen.write(RESTORE_TERMINAL);
    answer(options, { workflow, task, live: left }, () => [
      left ? 'Detached. The task goes on.' : 'The task is no longer live.',
    ]);
    return EXIT.success;
  });
}

/** Resolves when the person leaves. */
function forwardKeys(attachment: Attachment, screen: NodeJS.WriteStream): Promise<true> {
  screen.on('resize', () => {
    const { columns, rows } = sizeOf(screen);
    attachment.resize(columns, rows);
  });
  return new Promise((resolve) => {
    process.stdin.setEncoding('utf8').on('data', (data: string) => {
      const leave = LEAVE_KEYS.find((key) => data.includes(key));
      const typed = leave === undefined ? data : data.slice(0, data.indexOf(leave));
      if (typed !== '') attachment.input(typed);
      if (leave !== undefined) resolve(true);
    });
  });
}

function sizeOf({ columns, rows }: NodeJS.WriteStream): { columns: number; rows: number } {
  return { columns: columns || 120, rows: rows || 40 };
}
