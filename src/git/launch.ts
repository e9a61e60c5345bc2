import { spawn } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import type { Environment } from '../common/environment';

export type Input = string | Buffer | { file: string };

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
  input: Input | undefined;
}

export interface Exit {
  code: number | null;
  signal: string | null;
  stdout: Buffer;
  stderr: string;
}

/** Runs a program to its end. Rejects, with the system's error `code`, if it could not be run. */
export type Launcher = (launch: Launch, started: (pid: number) => void) => Promise<Exit>;

export const launchChild: Launcher = ({ file, args, cwd, env, input }, started) =>
  new Promise((resolve, reject) => {
    const child = spawn(file, args, { cwd, env, windowsHide: true }).on('error', reject);
    if (child.pid === undefined) return;
    started(child.pid);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    // It may exit before it has read its input; the exit code tells why.
    const ignore = (): void => undefined;
    if (typeof input === 'object' && 'file' in input)
      pipeline(createReadStream(input.file), child.stdin, ignore);
    else child.stdin.on('error', ignore).end(input);
    child.on('close', (code, signal) =>
      resolve({
        code,
        signal,
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr).toString().trim(),
      }),
    );
  });
