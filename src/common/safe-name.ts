import { sha256 } from './sha256';

const PLAIN = /^[a-z0-9][a-z0-9_-]{0,47}$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;
const SUFFIXED = /--[0-9a-f]{8}$/;

/**
 * One path segment for `text` that git and every file system accept. Different texts get different
 * names even where letter case is ignored: any name that had to change carries a hash of the text.
 */
export function safeName(text: string): string {
  if (PLAIN.test(text) && !WINDOWS_DEVICE.test(text) && !SUFFIXED.test(text)) return text;
  const words = text.normalize('NFC').match(/[\p{L}\p{N}]+/gu) ?? ['x'];
  const readable = Array.from(words.join('-')).slice(0, 32).join('');
  return `${readable}--${sha256(text).slice(0, 8)}`;
}
