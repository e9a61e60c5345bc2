import { win32 } from 'node:path';
import type { Environment } from '../../src/common/environment';

/** The least that programs need of a system, for an environment that is built from nothing. */
export function systemEnvironment(
  platform: NodeJS.Platform,
  { home, temporary, folders }: { home: string; temporary: string; folders: string[] },
  own: Environment,
): Record<string, string> {
  const common = { HOME: home, USERPROFILE: home, TMPDIR: temporary, TERM: 'xterm-256color' };
  if (platform !== 'win32') {
    return {
      ...common,
      PATH: [...new Set([...folders, '/usr/bin', '/bin'])].join(':'),
      LANG: platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    };
  }
  const root = own.SystemRoot ?? own.SYSTEMROOT ?? 'C:\\Windows';
  const system = win32.join(root, 'System32');
  const powerShell = win32.join(system, 'WindowsPowerShell', 'v1.0');
  return {
    ...common,
    PATH: [...new Set([...folders, system, powerShell])].join(';'),
    PATHEXT: '.COM;.EXE;.BAT;.CMD',
    SystemRoot: root,
    ComSpec: win32.join(system, 'cmd.exe'),
    TEMP: temporary,
    TMP: temporary,
    APPDATA: win32.join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: win32.join(home, 'AppData', 'Local'),
  };
}
