import { text as textOf } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';
import { EXIT, Problem } from '../../common/problem';
import { printable } from '../../common/words';
import { streamPatch } from '../../git/inspect';
import type { Attachment } from '../../protocol/client';
import { hasLiveTerminal, taskIn } from '../../protocol/status';
import { commandAbout } from '../../protocol/status-text';
import {
  answer,
  progressStream,
  requireTaskFor,
  writeAndDrain,
  writeLines,
  type Invocation,
  type OutputOptions,
  type OutputStream,
} from '../invocation';
import { withRun } from '../runner-session';
import { soFarLines, statLines } from '../view/changes';
import { oneLine } from '../view/text';

interface InspectOptions extends OutputOptions {
  run?: number;
  candidate?: number;
}

export function logs(
  cli: Invocation,
  nameOrPath: string,
  task: string,
  options: InspectOptions & { follow?: boolean },
): Promise<number> {
  const { candidate } = options;
  return withRun(cli, nameOrPath, async ({ client, workflow }) => {
    if (options.follow) {
      const write = (text: string): Promise<void> =>
        writeAndDrain(progressStream(cli, options), printable(text));
      await client.waitFor(
        new Promise<void>((ended, reject) => {
          client.followLog({ workflow, task, candidate }, { write, ended }).catch(reject);
        }),
      );
      if (!options.json) return EXIT.success;
    }
    const text = await client.request('log', { workflow, task, candidate, runNumber: options.run });
    answer(cli, options, { workflow, task, text }, () =>
      text === '' ? [] : [printable(text.trimEnd())],
    );
    return EXIT.success;
  });
}

export async function diff(
  cli: Invocation,
  nameOrPath: string,
  task: string | undefined,
  options: InspectOptions & { stat?: boolean },
): Promise<number> {
  const { candidate } = options;
  requireTaskFor(candidate, task);
  const { repository, changes } = await withRun(
    cli,
    nameOrPath,
    async ({ repository, client, workflow }) => ({
      repository,
      changes: await client.request('changes', {
        workflow,
        task,
        candidate,
        runNumber: options.run,
      }),
    }),
  );
  if (changes.soFar && !options.json) writeLines(cli.stdout, soFarLines(changes.soFar));
  if (options.stat) {
    answer(cli, options, changes, (paint) => statLines(changes.files, paint));
    return EXIT.success;
  }
  const patch = streamPatch(repository, changes, cli.env);
  const resolutions = await Promise.all(
    changes.resolutions.map(async (it) => ({
      ...it,
      patch: await textOf(streamPatch(repository, it, cli.env)),
    })),
  );
  if (!options.json) writeLines(cli.stdout, resolutions.flatMap(resolutionLines));
  // In a pipe it stays exact, for `git apply`.
  let output: AsyncIterable<string | Buffer> = patch;
  if (options.json) output = jsonWithPatch({ ...changes, resolutions }, patch);
  else if (cli.stdout.isTTY) output = printablePatch(patch);
  for await (const part of output) await writeAndDrain(cli.stdout, part);
  return EXIT.success;
}

/** As comments, which `git apply` passes over. */
function resolutionLines({ conflicts, patch }: { conflicts: string[]; patch: string }): string[] {
  const heading = `How the conflict in ${oneLine(conflicts.join(', '))} was resolved:`;
  const body = patch === '' ? 'The version that git left in place was kept.' : patch.trimEnd();
  return [...[heading, ...printable(body).split('\n')].map((line) => `# ${line}`), ''];
}

/** The text of `{ ...fields, patch }`, without ever holding the whole patch. */
async function* jsonWithPatch(
  fields: object,
  patch: AsyncIterable<Buffer>,
): AsyncGenerator<string> {
  const end = '"\n}';
  // Held back until git has answered, so that its refusal is the only document printed.
  let start = JSON.stringify({ ...fields, patch: '' }, null, 2).slice(0, -end.length);
  for await (const text of decode(patch)) {
    yield start + JSON.stringify(text).slice(1, -1);
    start = '';
  }
  yield `${end}\n`;
}

async function* printablePatch(patch: AsyncIterable<Buffer>): AsyncGenerator<string> {
  for await (const text of decode(patch)) yield printable(text);
}

/** Yields at least once, and splits neither a character nor a CRLF. */
async function* decode(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder('utf8');
  let held = '';
  for await (const chunk of bytes) {
    const text = held + decoder.write(chunk);
    held = text.endsWith('\r') ? '\r' : '';
    yield text.slice(0, text.length - held.length);
  }
  yield held + decoder.end();
}

/** Ctrl+], as plain terminals, the kitty protocol and xterm's modifyOtherKeys send it. */
const LEAVE_KEYS = ['\x1d', '\x1b[93;5u', '\x1b[27;5;93~'];

/** Undoes the modes that an agent's interface may have set. */
const RESTORE_TERMINAL = [
  '\x1b[<99u\x1b[>4;0m', // keyboard protocols
  '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l', // mouse
  '\x1b[?1004l\x1b[?2004l\x1b[?1l', // focus reports, bracketed paste, cursor keys
  '\x1b[?1049l\x1b[r\x1b[0m\x1b[?25h\x1b[999;1H\r\n', // screen, margins, colours, cursor
].join('');

export function attach(
  cli: Invocation,
  nameOrPath: string,
  task: string,
  options: InspectOptions,
): Promise<number> {
  const { candidate } = options;
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const status = await client.request('status', { workflow });
    const own = status ? taskIn(status, task) : undefined;
    const named = candidate === undefined ? own : own?.candidates?.[candidate - 1];
    const canResume = named?.state === 'review' && named.reason !== 'choose';
    if (!cli.stdin.isTTY && named && (canResume || hasLiveTerminal(named))) {
      const remedy = `Run it in one, or read along with ${commandAbout('logs', workflow, named, '--follow')}.`;
      throw new Problem('no-terminal', '`attach` needs a terminal to type in.', remedy, 'invalid');
    }
    if (canResume) {
      await client.request('resume', { workflow, task, candidate, caller });
    }

    const screen = progressStream(cli, options);
    let ended = (): void => undefined;
    const taskEnded = new Promise<false>((resolve) => (ended = () => resolve(false)));
    const write = (data: string): Promise<void> =>
      new Promise((done) => screen.write(data, () => done()));
    // Before anything is drawn, or a quick Enter would arrive as a line feed. Node undoes it on exit.
    if (cli.stdin.isTTY) cli.stdin.setRawMode?.(true);
    const attachment = await client.attach(
      { workflow, task, candidate, ...sizeOf(screen) },
      { write, ended },
    );
    const left = await client
      .waitFor(Promise.race([forwardKeys(cli, attachment, screen), taskEnded]))
      .finally(() => {
        attachment.detach();
        if (cli.stdin.isTTY) cli.stdin.setRawMode?.(false);
        cli.stdin.destroy();
        if (screen.isTTY) screen.write(RESTORE_TERMINAL);
      });
    answer(cli, options, { workflow, task, live: left }, () => [
      left ? 'Detached. The task goes on.' : 'The task is no longer live.',
    ]);
    return EXIT.success;
  });
}

/** Resolves when the person leaves. */
function forwardKeys(cli: Invocation, attachment: Attachment, screen: OutputStream): Promise<true> {
  screen.on('resize', () => {
    const { columns, rows } = sizeOf(screen);
    attachment.resize(columns, rows);
  });
  return new Promise((resolve) => {
    cli.stdin.setEncoding('utf8').on('data', (data: string) => {
      const leave = LEAVE_KEYS.find((key) => data.includes(key));
      const typed = leave === undefined ? data : data.slice(0, data.indexOf(leave));
      if (typed !== '') attachment.input(typed);
      if (leave !== undefined) resolve(true);
    });
  });
}

function sizeOf({ columns, rows }: OutputStream): { columns: number; rows: number } {
  return { columns: columns || 120, rows: rows || 40 };
}
