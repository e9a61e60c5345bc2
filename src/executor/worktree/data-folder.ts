import { posix, win32, type PlatformPath } from 'node:path';
import type { Environment } from '../../common/environment';

interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: Environment;
}

/** Snap copies such a folder on each update of its program, and later deletes it. */
const SNAP_REVISION = /(\/(?:snap|\.snap\/data)\/[^/]+)\/(?:x?\d+|current)(?=\/|$)/;

/** A shell splits such a path wherever a script leaves it unquoted, so a guard hook fails open. */
export const hasSpace = (path: string): boolean => /[ \t\n]/.test(path);

export const suitsWorktrees = (path: string): boolean =>
  !hasSpace(path) && !SNAP_REVISION.test(path);

/** The folder that holds `worktrees`. */
export function chooseDataFolder(machine: Machine): string {
  const path = machine.platform === 'win32' ? win32 : posix;
  const wanted = machine.env.PLAIT_HOME || systemFolder(machine, path);
  // A confined Snap has its home in the revision too. Its `common` folder lasts.
  const inHome = path.join(machine.home.replace(SNAP_REVISION, '$1/common'), '.plait');
  const isBetter = SNAP_REVISION.test(wanted) || (hasSpace(wanted) && !hasSpace(inHome));
  return isBetter ? inHome : wanted;
}

function systemFolder({ platform, home, env }: Machine, path: PlatformPath): string {
  if (platform === 'darwin') return path.join(home, 'Library', 'Application Support', 'plait');
  if (platform === 'win32')
    return path.join(env.LOCALAPPDATA || path.join(home, 'AppData', 'Local'), 'plait', 'Data');
  return path.join(env.XDG_DATA_HOME || path.join(home, '.local', 'share'), 'plait');
}
