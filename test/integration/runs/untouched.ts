import { expect } from 'vitest';
import type { GitFolder } from '../../support/git-repository';
import { writer, type Project } from '../../support/project';

export const DIAMOND = {
  tasks: [writer('a'), writer('b'), { id: 'c', dependencies: ['a', 'b'], run: 'ls > c.txt' }],
};

/** All of a checkout that a run must leave alone. */
export function stateOfCheckout(checkout: GitFolder) {
  const status = checkout.git('status', '--ignored');
  return [status, checkout.git('ls-files', '--stage', '-v'), checkout.git('diff', 'HEAD')];
}

export async function runUntouched(project: Project, checkout: GitFolder = project) {
  const before = stateOfCheckout(checkout);
  const { code, stdout, stderr } = await project.start(['run', 'flow', '--json'], {
    cwd: checkout.path,
  }).done;
  expect(code, stderr).toBe(0);
  expect(stateOfCheckout(checkout)).toEqual(before);
  return checkout.filesAt(JSON.parse(stdout).integration.branch);
}
