import { exceedsBytes, LIMIT_MESSAGES, MAX_FILE_BYTES } from '../limits';
import { readJsonTree } from './json-tree';
import { LimitExceeded, type SyntaxResult } from './tree';
import { readYamlTree } from './yaml-tree';

const STARTS_LIKE_JSON = /^\s*(?:\{|\/[/*])/;
const HAS_YAML_KEY = /^\s*\{\s*[\w'#]/;
const NUL = 'This is a NUL character, so the file is not UTF-8 text. Save it again as UTF-8.';

/** The tree of a YAML or JSON text, or why there is none. */
export function readTree(text: string): SyntaxResult {
  try {
    if (exceedsBytes(text, MAX_FILE_BYTES)) throw new LimitExceeded(LIMIT_MESSAGES.file, 0);
    const nul = text.indexOf('\0');
    if (nul >= 0) return { faults: [{ code: 'not-utf8', message: NUL, start: nul, end: nul + 1 }] };
    if (!STARTS_LIKE_JSON.test(text)) return readYamlTree(text);
    const json = readJsonTree(text);
    if ('root' in json) return json;
    // A YAML file may be one mapping in braces too.
    const yaml = readYamlTree(text);
    if ('faults' in yaml) return HAS_YAML_KEY.test(text) ? yaml : json;
    return yaml.root?.kind === 'mapping' && yaml.root.flow ? yaml : json;
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    const { message, offset } = error;
    return { faults: [{ code: 'limit', message, start: offset, end: offset }] };
  }
}
