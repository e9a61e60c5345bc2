import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { dependencies } from '../agents/programs/package.json';

async function shell(image: string, script: string) {
  const args = ['run', '--rm', image, 'sh', '-ec', script];
  return (await promisify(execFile)('podman', args, { env: { PATH: '/usr/bin:/bin' } })).stdout;
}

test('each image has the programs that it promises, and no others', async () => {
  const list = 'for p in node git bash; do if which $p >/dev/null; then echo $p; fi; done';
  expect(await shell(TEST_IMAGES.bare, list)).toBe('');
  expect(await shell(TEST_IMAGES.noGit, list)).toBe('node\n');
  expect(await shell(TEST_IMAGES.standard, list)).toBe('node\ngit\n');
  const quiet = 'export DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1';
  const versions = await shell(TEST_IMAGES.agents, `${quiet}; claude --version; codex --version`);
  for (const version of Object.values(dependencies)) expect(versions).toContain(version);
});

test('a container reaches a server on 127.0.0.1', async () => {
  const server = createServer((_, response) => response.end('hello'));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await shell(TEST_IMAGES.standard, `id -un; wget -qO- ${url}`)).toBe('dev\nhello');
});
