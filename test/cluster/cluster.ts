import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import which from 'which';
import { labelOf } from '../support/containers';
import type { GitRepository } from '../support/git-repository';
import type { Project } from '../support/project';

const { KUBECONFIG = '', KUBECACHEDIR = '' } = process.env;
const KUBECTL = which.sync('kubectl');

export const kubectl = (...args: string[]) =>
  execFileSync(KUBECTL, args, { encoding: 'utf8', env: { KUBECONFIG, KUBECACHEDIR } }).trim();

export function withCluster<T extends GitRepository>(project: T) {
  Object.assign(project.env, {
    KUBECONFIG,
    KUBECACHEDIR,
    PATH: `${dirname(KUBECTL)}:${project.env.PATH}`,
  });
  return project;
}

export function newNamespace() {
  const name = `test-${randomUUID().slice(0, 8)}`;
  kubectl('create', 'namespace', name);
  return name;
}

export async function untilNothingIsLeft(project: Project) {
  const list = () =>
    kubectl(
      'get',
      'jobs,pods',
      '--all-namespaces',
      `--selector=${labelOf(project)}`,
      '--output=name',
    );
  await expect.poll(list, { interval: 1000 }).toBe('');
}
