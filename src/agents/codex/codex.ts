import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../common/environment';
import { AGENT_LABELS } from '../../workflow/model';
import type { Adapter } from '../adapter';
import { commandLine } from './command-line';
import { LOGIN_REMEDY } from './errors';
import { judge, type Signal } from './judge';
import { CodexWatcher } from './watcher';

export const codex: Adapter<Signal> = {
  name: 'codex',
  label: AGENT_LABELS.codex,
  testedVersion: '0.177.3',
  installRemedy:
    'Install it with "npm install -g @openai/codex", or give its path in the settings or PLAIT_CODEX_PATH.',
  loginRemedy: LOGIN_REMEDY,
  sessionVariables: /^CODEX_(THREAD_ID|SESSION_ID|CI|VERSION|SANDBOX(_.*)?|MANAGED_.*)$/,
  // The second is for a session that is still in its index, but whose file is gone.
  unknownSession: /No saved session found|no rollout found for thread/,
  waitsAtLogin: true,
  async loggedIn(ask, env) {
    const { code, output } = await ask(['login', 'status']);
    if (code === 0) return true;
    return output.includes('Not logged in') && !(await hasOwnProvider(env)) ? false : null;
  },
  commandLine,
  watch: (launch) => new CodexWatcher(launch),
  judge,
};

/** Codex calls itself logged out even where its model provider needs no login. */
async function hasOwnProvider(env: Environment): Promise<boolean> {
  const folder = env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex');
  const config = await readFile(join(folder, 'config.toml'), 'utf8').catch(() => '');
  return (
    /^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config) &&
    !/^\s*requires_openai_auth\s*=\s*true/m.test(config)
  );
}
