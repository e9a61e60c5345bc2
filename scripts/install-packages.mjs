// Plain JavaScript, because it runs before anything is installed.
// Usage: node install-packages.mjs [folder]. Does nothing while the lock file is unchanged.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const folder = process.argv[2] ?? '.';
const stamp = join(folder, 'node_modules', '.installed-lock');
const lock = createHash('sha256')
  .update(readFileSync(join(folder, 'package-lock.json')))
  .digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lock) {
  // An install that is cut short must not pass for the earlier one.
  rmSync(stamp, { force: true });
  // Inside `npm install --global` or `npm pack --dry-run`, it would inherit those flags.
  execSync(
    'npm install --no-save --include=dev --no-audit --no-fund --no-global --no-dry-run --prefix=.',
    {
      cwd: folder,
      stdio: 'inherit',
      env: { ...process.env, PLAIT_INSTALLING: '1' },
    },
  );
  writeFileSync(stamp, lock);
}
