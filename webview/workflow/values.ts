/** Reads a workflow’s fields, which hold whatever was typed, valid or not. */
import { isRecord } from '../../src/workflow/edits/data';
import { AGENT_NAMES, type AgentFields } from '../../src/workflow/model';

export type Fields = Record<string, unknown>;

export function valueAt(fields: Fields, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), fields);
}

/** Empty for anything that is not a single value. */
export function textOf(value: unknown): string {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : '';
}

export function listOf(value: unknown): string[] {
  return [value].flat().map(textOf).filter(Boolean);
}

export function agentFieldsOf(fields: unknown): AgentFields {
  const read = (key: string): string | null => (isRecord(fields) && textOf(fields[key])) || null;
  const agent = AGENT_NAMES.find((name) => name === read('agent')) ?? null;
  return { agent, mode: read('mode'), model: read('model'), effort: read('effort') };
}
