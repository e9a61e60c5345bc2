/**
 * Finds paths in prose by walking a tree of the paths that matter, not by cutting the prose into
 * words. So it works for names with spaces, and in scripts that put no space around a path.
 */

export interface PathTree {
  /** The names in a folder, which is '' for the top. Empty for a file. */
  namesIn(folder: string): Iterable<string>;
}

export interface Mention {
  /** The longest path of the tree that the text names here. */
  path: string;
  /** The path as the text spells it, and where. */
  typed: string;
  index: number;
}

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}`;
/** A character that would make a name next to it part of a longer one. */
export const JOINS = String.raw`(?![${UNSPACED}])[\p{L}\p{N}\p{M}_]`;
const START = new RegExp(
  String.raw`(?<!${JOINS}|[./\\]|\w-)(?:\.[/\\])?(?=\S)|(?<![./\\])(?=[${UNSPACED}])`,
  'gu',
);
const END = new RegExp(String.raw`(?![.-]?${JOINS})`, 'uy');
/** A lone lower-case word is prose, even if a file is called that. */
const PLAIN_WORD = /^[^./\\A-Z]*$/;

export class MentionFinder {
  readonly #tree: PathTree;
  /** For each folder: its names, and their lengths by first character, longest first. */
  readonly #folders = new Map<string, { names: Set<string>; lengths: Map<string, number[]> }>();
  readonly #found = new Map<string, Mention[]>();

  constructor(tree: PathTree) {
    this.#tree = tree;
  }

  /** The first mention of each path. */
  find(text: string): Mention[] {
    const mentions = this.#found.get(text) ?? this.#search(text);
    this.#found.set(text, mentions);
    return mentions;
  }

  #search(text: string): Mention[] {
    const mentions = new Map<string, Mention>();
    let searched = 0;
    for (const start of text.matchAll(START)) {
      const index = start.index + start[0].length;
      const path = index < searched ? '' : this.#pathAt(text, index);
      if (path === '') continue;
      searched = index + path.length;
      const marked = start[0] !== '' || /[`"'/]/.test(text.charAt(searched));
      if (mentions.has(path) || (PLAIN_WORD.test(path) && !marked)) continue;
      mentions.set(path, { path, typed: text.slice(index, searched), index });
    }
    return [...mentions.values()];
  }

  #pathAt(text: string, index: number): string {
    let path = '';
    for (let at = index; ; at = index + path.length + 1) {
      const name = this.#nameAt(path, text, at);
      if (name === undefined) return path;
      path = path === '' ? name : `${path}/${name}`;
      if (!/[/\\]/.test(text.charAt(index + path.length))) return path;
    }
  }

  #nameAt(folder: string, text: string, at: number): string | undefined {
    const { names, lengths } = this.#folders.get(folder) ?? this.#list(folder);
    for (const length of lengths.get(text.charAt(at)) ?? []) {
      const name = text.slice(at, at + length);
      END.lastIndex = at + name.length;
      if (names.has(name) && END.test(text)) return name;
    }
    return undefined;
  }

  #list(folder: string): {
    names: Set<string>;
    lengths: Map<string, number[]>;
  } {
    const names = new Set(this.#tree.namesIn(folder));
    const lengths = new Map<string, number[]>();
    for (const name of [...names].sort((a, b) => b.length - a.length)) {
      const known = lengths.get(name.charAt(0)) ?? [];
      if (known.at(-1) !== name.length) lengths.set(name.charAt(0), [...known, name.length]);
    }
    this.#folders.set(folder, { names, lengths });
    return { names, lengths };
  }
}

/** The tree that holds these paths and the folders above them. */
export function treeOf(paths: Iterable<string>): PathTree {
  const folders = new Map<string, Set<string>>();
  for (const path of paths) {
    let folder = '';
    for (const name of path.split('/')) {
      folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(name));
      folder = folder === '' ? name : `${folder}/${name}`;
    }
  }
  return { namesIn: (folder) => folders.get(folder) ?? [] };
}
