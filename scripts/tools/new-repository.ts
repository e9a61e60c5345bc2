import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Environment } from '../../src/common/environment';

export async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}

/** Makes `folder` a repository with an identity of its own, and commits what it holds to `main`. */
export function commitAsNewRepository(folder: string, env: Environment): void {
  const commands = [
    ['init', '--initial-branch=main'],
    ['config', 'user.name', 'Plait sample'],
    ['config', 'user.email', 'sample@example.invalid'],
    ['config', 'commit.gpgSign', 'false'],
    ['add', '--all'],
    ['commit', '--allow-empty', '--no-verify', '--message=Start'],
  ];
  for (const args of commands) execFileSync('git', args, { cwd: folder, env, stdio: 'pipe' });
}
