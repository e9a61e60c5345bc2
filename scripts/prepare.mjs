// Builds for `npm pack` and for an install from a git URL, where nothing may be installed yet.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const { PLAIT_INSTALLING, _PACOTE_NO_PREPARE_, npm_config_global } = process.env;

// npm also runs this after each install that comes before the build: its own, and the build's.
if (!PLAIT_INSTALLING && !_PACOTE_NO_PREPARE_) {
  execSync('npm run build', { stdio: 'inherit' });
  if (npm_config_global && process.cwd().includes('_cacache')) unlinkTemporaryClone();
}

/** Under `--global`, npm links its temporary clone into place, and would unpack through that link. */
function unlinkTemporaryClone() {
  const place = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'plait');
  if (!existsSync(place) || realpathSync(place) !== realpathSync('.')) return;
  unlinkSync(place);
  mkdirSync(place);
}
