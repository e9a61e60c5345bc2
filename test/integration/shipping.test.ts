import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { expect, test } from 'vitest';
import { distFolder, projectRoot } from '../../scripts/tools/paths';
import { writeVsix } from '../../scripts/tools/vsix';
import { useBuiltProject } from '../support/project';

test('the extension leaves the parser to its worker, and its larger libraries for later', () => {
  const map = readFileSync(join(distFolder, 'extension.js.map'), 'utf8');
  const { sources } = JSON.parse(map) as { sources: string[] };
  const late =
    /workflow\/parse|node_modules\/(yaml|jsonc-parser|tinyglobby|vscode-jsonrpc|zod\/v4\/classic)\//;
  expect(sources.filter((source) => late.test(source))).toEqual([]);
});

test('one small .vsix serves Linux, macOS and Windows, and credits what it bundles', async () => {
  const vsix = join(useBuiltProject().root, 'plait.vsix');
  await writeVsix(vsix);
  expect(statSync(vsix).size).toBeLessThan(5_000_000);

  const files = await listFiles({ cwd: projectRoot, packageManager: PackageManager.None });
  const platforms = files.flatMap((file) => /prebuilds\/(.+?)\/.*\.node$/.exec(file)?.[1] ?? []);
  expect([...new Set(platforms)].sort()).toEqual(
    ['darwin', 'linux', 'win32'].flatMap((system) => [`${system}-arm64`, `${system}-x64`]),
  );
  expect(files).toEqual(
    expect.arrayContaining(['LICENSE', 'media/icon.png', 'media/Dockerfile', 'dist/NOTICES.txt']),
  );
  for (const system of ['win32-arm64', 'win32-x64']) {
    const folder = `dist/node_modules/node-pty/prebuilds/${system}/conpty`;
    expect(files).toEqual(
      expect.arrayContaining([`${folder}/conpty.dll`, `${folder}/OpenConsole.exe`]),
    );
  }
  const notices = readFileSync(join(distFolder, 'NOTICES.txt'), 'utf8');
  for (const name of ['node-pty', 'yaml', 'react', '@dagrejs/dagre', '@vscode/codicons']) {
    expect(notices).toMatch(new RegExp(`^${name} \\d.*\\n\\n.`, 'm'));
  }
});
