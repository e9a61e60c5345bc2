import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunStatus } from '../../src/protocol/status';
import type { Project } from './project';

export const landedIn = ({ tasks }: RunStatus) =>
  tasks.filter((it) => it.landed).map((it) => it.id);

/** Oldest first. */
export const subjectsSince = (project: Project, commit: string) =>
  project.git('log', '--reverse', '--format=%s', `${commit}..HEAD`).split('\n');

export function setHook(project: Project, name: string, script: string) {
  const folder = join(project.path, '.git', 'hooks');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
