import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { MOCK_PORT, MOCK_URL_FROM_PODS } from '../../scripts/tools/test-cluster';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { dependencies } from '../agents/programs/package.json';

const kubectl = async (...args: string[]) => (await promisify(execFile)('kubectl', args)).stdout;

async function shell(pod: string, image: string, script: string) {
  await kubectl('run', pod, `--image=${image}`, '--restart=Never', '--', 'sleep', '900');
  onTestFinished(async () => {
    await kubectl('delete', 'pod', pod, '--now');
  });
  await kubectl('wait', '--for=condition=Ready', '--timeout=5m', `pod/${pod}`);
  return kubectl('exec', pod, '--', 'sh', '-ec', script);
}

test('a pod has Node and git, and reaches a server on 127.0.0.1', async () => {
  const server = createServer((_, response) => response.end('hello'));
  onTestFinished(() => void server.close());
  await once(server.listen(MOCK_PORT, '127.0.0.1'), 'listening');
  const request = `fetch('${MOCK_URL_FROM_PODS}').then((it) => it.text()).then(console.log)`;
  const script = `id -un; git init -q /tmp/repository; node -e "${request}"`;
  expect(await shell('standard', TEST_IMAGES.standard, script)).toBe('dev\nhello\n');
});

test('the pinned agents start in a pod', async () => {
  const quiet = 'export DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1';
  const script = `${quiet}; claude --version; codex --version`;
  const versions = await shell('agents', TEST_IMAGES.agents, script);
  for (const version of Object.values(dependencies)) expect(versions).toContain(version);
});
