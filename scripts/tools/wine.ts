import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Problem } from '../../src/common/problem';
import { installFromConda } from './conda';
import { installProgram } from './test-programs';

/** Wine with a Windows of its own, in a temporary folder. */
export interface Wine {
  /** For the `wine` program. Windows programs see most of these too. */
  env: Record<string, string> & { HOME: string };
  /** The folder that is `C:\`. */
  drive: string;
  /** Where `node.exe` is on this machine. */
  node: string;
}

export async function startWine(): Promise<Wine> {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Problem('no-wine', 'These tests run Windows programs under Wine, on Linux x64.', '');
  }
  const programs = installProgram('wine', 'Wine');
  const node = join(await installFromConda(['nodejs=22.22'], 'win-64'), 'node.exe');
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'plait-wine-')));
  const env = {
    PATH: `${programs}:/usr/bin:/bin`,
    HOME: home,
    WINEPREFIX: join(home, 'prefix'),
    WINEDEBUG: '-all',
    // Wine would offer to download the first two, and write menu entries with the third.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
    LC_ALL: 'C.UTF-8',
  };
  const wine = { env, drive: join(env.WINEPREFIX, 'drive_c'), node };
  try {
    // Node refuses the Windows 7 that Wine would claim to be.
    execFileSync('wine', ['winecfg', '-v', 'win10'], { env, stdio: 'ignore' });
  } catch (error) {
    stopWine(wine);
    throw error;
  }
  return wine;
}

/** Ends the programs of this Windows alone, and removes it. */
export function stopWine({ env }: Wine): void {
  for (const option of ['--kill', '--wait']) spawnSync('wineserver', [option], { env });
  rmSync(env.HOME, { recursive: true, force: true });
}
