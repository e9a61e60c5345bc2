import { setTimeout as sleep } from 'node:timers/promises';

const CTRL_C = '\x03';
/**
 * One press ends most programs, and a second would cut their cleaning up short, so they get a
 * moment. Claude Code ends its turn at the first, and exits only at two in quick succession.
 */
const PAUSES_MS = [0, 1000, 250];

/** Asks a program to end as a person would. `write` must do nothing once it has. */
export async function pressCtrlC(write: (keys: string) => void): Promise<void> {
  for (const pause of PAUSES_MS) {
    await sleep(pause, undefined, { ref: false });
    write(CTRL_C);
  }
}

/** Windows has no polite signal. Without a terminal, there is no asking there at all. */
export function howToAsk(
  platform: NodeJS.Platform,
  hasTerminal: boolean,
): 'signal' | 'keys' | 'kill' {
  if (platform !== 'win32') return 'signal';
  return hasTerminal ? 'keys' : 'kill';
}
