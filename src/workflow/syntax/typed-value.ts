import type { Scalar } from './tree';

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;

/** The text, number or boolean that a scalar is to kubectl. It survives being stored as JSON. */
export function typedValue({ text, style }: Scalar): string | number | boolean {
  if (style !== 'plain') return text;
  if (/^(true|True|TRUE)$/.test(text)) return true;
  if (/^(false|False|FALSE)$/.test(text)) return false;
  // Manifests give file modes as YAML 1.1 does: `defaultMode: 0400`.
  if (/^0o?[0-7]+$/.test(text)) return exact(parseInt(text.replace('o', ''), 8)) ?? text;
  return DECIMAL.test(text) || /^0x[\da-fA-F]+$/.test(text) ? (exact(Number(text)) ?? text) : text;
}

/** Null if digits would be lost. JSON has no -0. */
function exact(value: number): number | null {
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value + 0 : null;
}
