import * as z from 'zod';
import { AGENT_LABELS } from '../../workflow/model';
import type { Adapter } from '../adapter';
import { parseJson } from '../session/json-lines';
import { commandLine } from './command-line';
import { judge, LOGIN_REMEDY, type Signal } from './judge';
import { ClaudeWatcher } from './watcher';

export const claude: Adapter<Signal> = {
  name: 'claude',
  label: AGENT_LABELS.claude,
  testedVersion: '2.1.358',
  installRemedy:
    'Install it with "npm install -g @anthropic-ai/claude-code", or give its path in the settings or PLAIT_CLAUDE_PATH.',
  loginRemedy: LOGIN_REMEDY,
  sessionVariables:
    /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR)|CLAUDE_CODE_((CHILD|SESSION|MESSAGING)_.*|ENTRYPOINT|EXECPATH|SIMPLE|SAFE_MODE|SSE_PORT))$/,
  unknownSession: /No conversation found/,
  waitsAtLogin: false,
  async loggedIn(ask) {
    const { output } = await ask(['auth', 'status']);
    return parseJson(output, z.object({ loggedIn: z.boolean() }))?.loggedIn ?? null;
  },
  commandLine,
  watch: (launch) => new ClaudeWatcher(launch),
  judge,
};
