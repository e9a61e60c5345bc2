#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT } from '../common/exit-codes';
import { Problem } from '../common/problem';
import { reportFailure } from './output';
import { createProgram } from './program';

async function main(): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit(process.exitCode));
  try {
    await createProgram().parseAsync();
  } catch (error) {
    const json = process.argv.includes('--json');
    if (!(error instanceof CommanderError)) {
      process.exitCode = reportFailure(error, json);
    } else if (error.exitCode !== 0) {
      const usage = new Problem('usage', error.message, 'See `plait --help`.', 'invalid');
      process.exitCode = json ? reportFailure(usage, json) : EXIT.invalid;
    }
  }
}

void main();
