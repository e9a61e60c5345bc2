import { join } from 'node:path';
import type { Namespaces } from '../containers/namespaces';
import { API_PORT, type Credentials } from './credentials';
import type { Services } from './services';

/** Starts what needs no node, and resolves when pods can be made. `bin` holds the programs. */
export async function startControlPlane(
  inside: Namespaces,
  services: Services,
  bin: string,
  { key, certificate, tokens, kubeconfig }: Credentials,
): Promise<void> {
  const kubectl = kubectlIn(inside, bin, kubeconfig);
  const etcd = 'http://127.0.0.1:2379';
  services.start([
    join(bin, 'etcd'),
    `--data-dir=${join(inside.scratch, 'etcd')}`,
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    '--listen-peer-urls=http://127.0.0.1:2380',
    '--unsafe-no-fsync',
  ]);
  services.start([
    join(bin, 'kube-apiserver'),
    `--etcd-servers=${etcd}`,
    '--bind-address=127.0.0.1',
    `--secure-port=${API_PORT}`,
    // It may advertise a loopback address only if it does not publish it as an endpoint.
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    // The node is named `localhost`, where QEMU forwards the kubelet's port.
    '--kubelet-preferred-address-types=Hostname',
    '--service-cluster-ip-range=10.96.0.0/24',
    `--tls-cert-file=${certificate}`,
    `--tls-private-key-file=${key}`,
    `--token-auth-file=${tokens}`,
    '--authorization-mode=RBAC',
    '--service-account-issuer=plait-test',
    `--service-account-key-file=${certificate}`,
    `--service-account-signing-key-file=${key}`,
  ]);
  await services.waitFor('the API server', () => kubectl('get', '--raw=/readyz'));

  const asClient = [`--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--secure-port=0'];
  services.start([join(bin, 'kube-scheduler'), ...asClient]);
  services.start([
    join(bin, 'kube-controller-manager'),
    ...asClient,
    `--root-ca-file=${certificate}`,
    // Otherwise it makes this folder under /usr.
    `--flex-volume-plugin-dir=${join(inside.scratch, 'volume-plugins')}`,
    // A busy emulated node reports late, and must not be given up for it.
    '--node-monitor-grace-period=10m',
  ]);
  await services.waitFor('the service account', () => kubectl('get', 'serviceaccount/default'));
}

export function kubectlIn(
  inside: Namespaces,
  bin: string,
  kubeconfig: string,
): (...args: string[]) => Promise<string> {
  const flags = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${join(inside.scratch, 'kubectl')}`];
  return (...args) => inside.run(join(bin, 'kubectl'), ...flags, ...args);
}
