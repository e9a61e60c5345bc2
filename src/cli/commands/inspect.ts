import { once } from 'node:events';
import { EXIT } from '../../common/exit-codes';
import { withRun } from '../context';
import { answer, type OutputOptions } from '../output';
import { printable } from '../view/text';

interface InspectOptions extends OutputOptions {
  run?: number;
}

export function logs(
  nameOrPath: string,
  task: string,
  options: InspectOptions & { follow?: boolean },
): Promise<number> {
  return withRun(nameOrPath, async ({ client, workflow }) => {
    if (options.follow) {
      const stream = options.json ? process.stderr : process.stdout;
      const write = async (text: string): Promise<void> => {
        if (!stream.write(text)) await once(stream, 'drain');
      };
      await new Promise<void>((ended, reject) => {
        client.followLog({ workflow, task }, { write, ended }).catch(reject);
      });
      if (!options.json) return EXIT.success;
    }
    const text = await client.request('log', { workflow, task, runNumber: options.run });
    answer(options, { workflow, task, text }, () => (text === '' ? [] : [text.trimEnd()]));
    return EXIT.success;
  });
}

export function diff(
  nameOrPath: string,
  task: string | undefined,
  options: InspectOptions,
): Promise<number> {
  return withRun(nameOrPath, async ({ client, workflow }) => {
    const request = { workflow, task, runNumber: options.run };
    const patch = await client.request('patch', request);
    if (options.json) {
      answer(options, { ...(await client.request('changes', request)), patch }, () => []);
    } else {
      // In a pipe it stays exact, for `git apply`.
      process.stdout.write(process.stdout.isTTY ? printable(patch) : patch);
    }
    return EXIT.success;
  });
}
