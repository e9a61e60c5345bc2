import { join } from 'node:path';
import { expect } from 'vitest';
import type { PublishReport } from '../../src/protocol/replies';
import type { Project } from './project';

/** A bare remote that has the project's `main`, and a teammate's clone of it. */
export function addRemote(project: Project, name = 'origin') {
  const remote = project.at(join(project.root, `${name}.git`));
  project.git('clone', '--quiet', '--bare', '.', remote.path);
  project.git('remote', 'add', name, remote.path);
  const teammate = project.at(join(project.root, `${name}-teammate`));
  project.git('clone', '--quiet', remote.path, teammate.path);
  /** The teammate commits on the remote's branch. */
  const pushTo = (branch: string, files: Record<string, string>) => {
    teammate.git('fetch', '--quiet');
    teammate.git('switch', '--quiet', '-C', branch, `origin/${branch}`);
    const commit = teammate.commit(files, 'A teammate’s change');
    teammate.git('push', '--quiet');
    return commit;
  };
  return { remote, teammate, pushTo };
}

export function publish(project: Project, ...args: string[]) {
  return project.json<PublishReport>(0, 'publish', 'flow', ...args);
}

/** The command in a remedy that starts with these words. */
export function commandIn(remedy: string, start: string) {
  const command = remedy.split('`').find((part, i) => i % 2 === 1 && part.startsWith(start));
  expect(command, remedy).toBeDefined();
  return command!;
}
