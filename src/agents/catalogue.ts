import { claude } from './claude/descriptor';
import { codex } from './codex/descriptor';

/** Every agent that Plait can run. A task that names none gets the first that is installed. */
export const CATALOGUE = [claude, codex] as const;
