import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { safeName } from '../common/safe-name';

/** Raised whenever a client and a runner of different versions could misunderstand each other. */
export const PROTOCOL_VERSION = 2;

export interface Address {
  pid: number;
  socket: string;
  /** The git directory that the runner serves. */
  commonDir: string;
}

/** Everything Plait records about a repository lives here, shared by all its worktrees. */
export function recordsFolder(commonDir: string): string {
  return join(commonDir, 'plait');
}

export function runsFolder(commonDir: string): string {
  return join(recordsFolder(commonDir), 'runs');
}

export function runnerLogFile(commonDir: string): string {
  return join(recordsFolder(commonDir), 'runner.log');
}

/** Appears or changes when a runner starts. */
export function addressFile(commonDir: string): string {
  return join(recordsFolder(commonDir), 'runner.json');
}

/** Whether this workflow, or else any, has ever run. It takes no runner to tell. */
export function hasRuns(commonDir: string, workflow?: string): boolean {
  return existsSync(join(runsFolder(commonDir), workflow === undefined ? '' : safeName(workflow)));
}

/** Records the processes of live tasks, for the runner after a killed one to end. */
export function processesFolder(commonDir: string): string {
  return join(recordsFolder(commonDir), 'processes');
}

/** Records the containers and Jobs of live tasks, for the same reason. */
export function containersFolder(commonDir: string): string {
  return join(recordsFolder(commonDir), 'containers');
}
