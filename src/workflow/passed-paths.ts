/** Finds the files that one task is told to write and a later one is told of, from the prose alone. */
import type { HandOffs, Prompt } from './hand-offs';
import { JOINS, type Mention } from './mentions';
import { repositoryPath } from './paths';

interface PassedPath {
  path: string;
  writer: Prompt;
  mention: Mention;
  reader: string;
}

type Use = Mention & { use: 'write' | 'read' | 'avoid' | 'unknown' };

/** Takes in what makes a word an address or an absolute path, so that those can be passed over. */
const WORD = new RegExp(String.raw`(?:${JOINS}|[./\\@~$-]|:(?=[/\\]))+`, 'gu');
const LOOKS_LIKE_PATH = /^(?!.*[:$])[^-].*?(\/|\.[a-z])|^\.[a-z]/i;
const WRITES = String.raw`(?:writ|sav|creat|stor|generat|produc)(?:e|es|ed|ing|ten)|(?:put|record|output|append|dump|export|add)s?|leave|touch|tee`;
const READS = String.raw`reads?|see|follow|runs?|use|using|cat|from|per|against|according|based|described|listed|with`;
const CUES = new RegExp(String.raw`\b(?:(${WRITES})|${READS})\b(?![./-]\w)|(>|\s-o\s)`, 'gi');
const NEGATION = /\b(not|never)\b|n['’]t\b/i;
const DOCUMENT = /^(?!.*(node_modules|site-packages)\/).*\.(md|txt|rst)$/i;
const LONGEST_CLAUSE = 200;
/** Each is compared with every reader, and thousands of tasks may name one file. */
const MOST_WRITERS = 20;

/** `texts` are prompts and commands. Each path is given once, for its first writer. */
export function passedPaths(texts: Prompt[], handOffs: HandOffs): PassedPath[] {
  const usesByText = new Map<string, Use[]>();
  const byPath = new Map<string, { prompt: Prompt; mention: Use }[]>();
  for (const prompt of texts) {
    const uses = usesByText.get(prompt.text) ?? usesIn(prompt.text);
    usesByText.set(prompt.text, uses);
    for (const mention of uses) {
      if (!byPath.has(mention.path)) byPath.set(mention.path, []);
      byPath.get(mention.path)?.push({ prompt, mention });
    }
  }
  return [...byPath].flatMap(([path, all]) => {
    const readers = all.filter(({ mention }) => ['read', 'unknown'].includes(mention.use));
    // The verbs are English. In any language, a document that two tasks name is passed on.
    const writers = all.filter(
      ({ mention: { use } }) => use === 'write' || (use === 'unknown' && DOCUMENT.test(path)),
    );
    for (const { prompt, mention } of writers.slice(0, MOST_WRITERS)) {
      const reader = readers.find((it) => handOffs.isUpstream(prompt.task, it.prompt.task));
      if (reader) return [{ path, writer: prompt, mention, reader: reader.prompt.task }];
    }
    return [];
  });
}

/** The first mention of each path, by the last verb before it. */
function usesIn(text: string): Use[] {
  const uses = new Map<string, Use>();
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (word.length > LONGEST_CLAUSE || !LOOKS_LIKE_PATH.test(word)) continue;
    const typed = word.replace(/\.+$/, '');
    const path = repositoryPath(typed);
    if (path === null || uses.has(path)) continue;
    const before = text.slice(Math.max(0, index - LONGEST_CLAUSE), index);
    const clause = before.split(/[.;!?]\s|\n\s*\n|&&/).at(-1) ?? '';
    const cue = [...clause.matchAll(CUES)].at(-1);
    let use: Use['use'] = 'unknown';
    if (cue) use = (cue[1] ?? cue[2]) ? 'write' : 'read';
    if (NEGATION.test(clause.slice(Math.max(0, (cue?.index ?? 0) - 15), cue?.index))) use = 'avoid';
    uses.set(path, { path, typed, index, use });
  }
  return [...uses.values()];
}
