import { claude } from './claude/descriptor';
import { codex } from './codex/descriptor';
import { PRESETS } from './presets';

/** A task that names no agent gets the first of these that is installed. */
export const NATIVE_AGENTS = [claude, codex] as const;

/** Every agent that needs no declaration. */
export const CATALOGUE = [...NATIVE_AGENTS, ...PRESETS] as const;
