import { exceedsBytes, LIMIT_MESSAGES, MAX_FILE_BYTES } from '../limits';
import { readJsonTree } from './json-tree';
import { commonEnds, rereadTree, type KnownTree } from './reread-tree';
import { withinLimits, type SyntaxResult } from './tree';
import { readYamlTree } from './yaml-tree';

const STARTS_LIKE_JSON = /^\s*(?:\{|\/[/*])/;
const HAS_YAML_KEY = /^\s*\{\s*[\w'#]/;
const NUL = 'This is a NUL character, so the file is not UTF-8 text. Save it again as UTF-8.';

/** A shorter text takes a few milliseconds anyway. */
const SHORTEST_CACHED = 5000;
const MOST_CACHED = 4;

/** The latest trees, newest first. */
let cache: KnownTree[] | undefined;

/** For a program that reads the same files after every key. No result changes, only the time. */
export function cacheTrees(): void {
  cache ??= [];
}

/** The tree of a YAML or JSON text, or why there is none. */
export function readTree(text: string): SyntaxResult {
  if (exceedsBytes(text, MAX_FILE_BYTES)) {
    return { faults: [{ code: 'limit', message: LIMIT_MESSAGES.file, start: 0, end: 0 }] };
  }
  if (!cache || text.length < SHORTEST_CACHED) return readWhole(text);
  const known = cache.find((other) => {
    const { head, tail } = commonEnds(other.text, text);
    return head + tail > text.length / 2;
  });
  if (known?.text === text) return known.tree;
  const tree = (known && rereadTree(text, known, readWhole)) ?? readWhole(text);
  if ('root' in tree) {
    const others = cache.filter((other) => other !== known);
    cache = [{ text, tree }, ...others].slice(0, MOST_CACHED);
  }
  return tree;
}

function readWhole(text: string): SyntaxResult {
  const nul = text.indexOf('\0');
  if (nul >= 0) return { faults: [{ code: 'not-utf8', message: NUL, start: nul, end: nul + 1 }] };
  return withinLimits(() => {
    if (!STARTS_LIKE_JSON.test(text)) return readYamlTree(text);
    const json = readJsonTree(text);
    if ('root' in json) return json;
    // A YAML file may be one mapping in braces too.
    const yaml = readYamlTree(text);
    if ('faults' in yaml) return HAS_YAML_KEY.test(text) ? yaml : json;
    return yaml.root?.kind === 'mapping' && yaml.root.flow
      ? { ...yaml, isYamlInBraces: true }
      : json;
  });
}
