import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findRunner } from '../../src/protocol/connect';
import type { Project } from '../support/project';
import { percentile, timed } from './results';

const KEYS = 500;

export const FLOOD = String.raw`yes "$(printf '\033[32mcompiled\033[0m src/some/module.ts, and then a few more words')"`;

/** Returns a function that types keys one by one, and gives the 99th percentile of their echo. */
export async function typist(project: Project, task: string) {
  const client = (await findRunner({
    checkout: project.path,
    commonDir: join(project.path, '.git'),
  }))!;
  onTestFinished(() => client.close());
  let echoed: () => void = () => undefined;
  const viewer = {
    write: (data: string) => (data.includes('x') ? echoed() : undefined),
    ended: () => undefined,
  };
  const terminal = await client.attach({ workflow: 'flow', task, columns: 100, rows: 30 }, viewer);
  const press = () =>
    new Promise<void>((resolve) => {
      echoed = resolve;
      terminal.input('x');
    });
  return async () => {
    const times: number[] = [];
    for (let i = 0; i < KEYS; i++) times.push(await timed(press));
    return percentile(times, 0.99);
  };
}
