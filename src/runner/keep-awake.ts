import { spawn, type ChildProcess } from 'node:child_process';
import type { Environment } from '../common/environment';
import { explain } from '../common/problem';
import { log } from './log';

/**
 * The system's own way to keep the machine from going to sleep when it is idle. Each holds until
 * its standard input closes, which also happens if the runner is killed.
 */
export function keepAwakeCommand(platform: NodeJS.Platform): [string, ...string[]] | null {
  switch (platform) {
    case 'linux':
      return [
        'systemd-inhibit',
        '--what=idle:sleep',
        '--who=Plait',
        '--why=Tasks are at work',
        '--mode=block',
        'cat',
      ];
    case 'darwin':
      return ['caffeinate', '-i', 'cat'];
    case 'win32':
      return [
        'powershell.exe',
        '-NoProfile',
        '-NonInteractive',
        '-EncodedCommand',
        Buffer.from(ON_WINDOWS, 'utf16le').toString('base64'),
      ];
    default:
      return null;
  }
}

/** The number is ES_CONTINUOUS with ES_SYSTEM_REQUIRED. */
const ON_WINDOWS = `
$api = Add-Type -Name Power -PassThru -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint flags);'
[void]$api::SetThreadExecutionState(2147483649)
[void][Console]::In.ReadToEnd()`;

/** Keeps the machine awake while a run is at work. Where it cannot, that is logged and nothing else. */
export class KeepAwake {
  #holder: ChildProcess | null = null;

  /** `env` is that of whoever started the work. Null if there is none. */
  follow(env: Environment | null): void {
    const command = keepAwakeCommand(process.platform);
    if (!env || !command || env.PLAIT_KEEP_AWAKE === '0') {
      this.#holder?.stdin?.destroy();
      this.#holder = null;
    } else if (!this.#holder) {
      const [file, ...args] = command;
      const failed = (why: string): void => log(`The machine may go to sleep: ${file} ${why}.`);
      this.#holder = spawn(file, args, {
        env,
        stdio: ['pipe', 'ignore', 'ignore'],
        windowsHide: true,
      })
        .on('error', (error) => failed(`cannot be started (${explain(error)})`))
        .on('exit', (code) => code && failed(`exited with code ${code}`));
    }
  }
}
