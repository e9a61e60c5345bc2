// Plain JavaScript, because it runs before anything is installed.
// Usage: node install-packages.mjs [folder]. Does nothing while the lock file is unchanged.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const folder = process.argv[2] ?? '.';
const stamp = join(folder, 'node_modules', '.installed-lock');
const lock = createHash('sha256')
  .update(readFileSync(join(folder, 'package-lock.json')))
  .digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lock) {
  execSync('npm install --no-save --include=dev', { cwd: folder, stdio: 'inherit' });
  writeFileSync(stamp, lock);
}
