#!/usr/bin/env node
import { currentEnvironment } from '../common/environment';
import { EXIT } from '../common/problem';
import { runCli } from './program';

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit(process.exitCode));

void runCli(process.argv.slice(2), {
  // Read on demand: this fails in a deleted folder, where `--help` should still work.
  get cwd() {
    return process.cwd();
  },
  env: currentEnvironment(),
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  connect: async (repository) => (await import('../protocol/connect')).connectToRunner(repository),
  beforeInterrupt(listener) {
    process.once('SIGINT', () => {
      listener();
      process.exit(EXIT.interrupted);
    });
  },
}).then((code) => (process.exitCode = code));
