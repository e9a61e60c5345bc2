import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { outputOf } from '../containers/output-of';
import { CLUSTER_CONTEXT, HOST_FROM_PODS } from '../test-cluster';

export const API_PORT = 6443;

/** Paths of files that last as long as one cluster. Every client is the same administrator. */
export interface Credentials {
  key: string;
  certificate: string;
  tokens: string;
  kubeconfig: string;
  guestKubeconfig: string;
}

export async function writeCredentials(folder: string): Promise<Credentials> {
  const files: Credentials = {
    key: join(folder, 'key.pem'),
    certificate: join(folder, 'certificate.pem'),
    tokens: join(folder, 'tokens.csv'),
    kubeconfig: join(folder, 'kubeconfig'),
    guestKubeconfig: join(folder, 'guest-kubeconfig'),
  };
  await outputOf('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-noenc', '-subj', '/CN=plait-test'],
    ...['-addext', `subjectAltName=IP:127.0.0.1,IP:${HOST_FROM_PODS}`],
    ...['-keyout', files.key, '-out', files.certificate],
  ]);
  const token = randomUUID();
  const authority = await readFile(files.certificate, 'base64');
  await writeFile(files.tokens, `${token},tester,tester,system:masters\n`);
  await writeFile(files.kubeconfig, kubeconfig('127.0.0.1', authority, token));
  await writeFile(files.guestKubeconfig, kubeconfig(HOST_FROM_PODS, authority, token));
  return files;
}

function kubeconfig(address: string, authority: string, token: string): string {
  const name = CLUSTER_CONTEXT;
  const server = `https://${address}:${API_PORT}`;
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': authority } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
}
