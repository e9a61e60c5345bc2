/** As much of the shell's syntax as advice about a command needs. Nothing here decides what runs. */

const UNARY_TEST = /^(! )?-[a-zA-Z] \S/;
const BINARY_TEST = /^(! )?([$"'`].*|\S+) ([!=]?=|-(eq|ne|[lg][te]|[no]t|ef)) \S/;

/** Such as `[ -f x ]`. */
export function isShellTest(source: string): boolean {
  const condition = /^\[ (.*) \]$/.exec(source)?.[1]?.trim() ?? '';
  return UNARY_TEST.test(condition) || BINARY_TEST.test(condition);
}

const QUOTED = /\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*"|`[^`]*`/;

export function hasOpenQuote(command: string): boolean {
  return /["']/.test(command.replace(new RegExp(QUOTED, 'g'), ''));
}

/** It sets `-e` either way, sets a trap for errors, or looks at exit codes. */
const HANDLES_ERRORS = /\bset( +[-+]\w+( \w+)?){0,4} +[-+]([a-z]*e|[a-z]*o +errexit)|\bERR\b|\$\?/;
/** A line that only opens, divides or closes a compound command. */
const STRUCTURE = /^(if|elif|for|while|until|case)\b|^(then|else|do|fi|done|esac)\b|[{)]$|^(\}|;;)/;
const ENDS_BRANCH = /^(else|elif)\b|^;;/;

/** Whether a line of the script can fail unnoticed, because another follows it. */
export function goesOnAfterFailure(script: string): boolean {
  if (!script.trim().includes('\n')) return false;
  const lines = commandLinesOf(script);
  if (lines.some((line) => HANDLES_ERRORS.test(line))) return false;
  let mayHaveFailed = false;
  for (const line of lines) {
    if (ENDS_BRANCH.test(line)) mayHaveFailed = false;
    if (STRUCTURE.test(line)) continue;
    if (mayHaveFailed) return true;
    mayHaveFailed = !/\|\||(&|;;)$/.test(line);
  }
  return false;
}

const HEREDOC = /<<-?[ \t]*\\?["']?(?<marker>[A-Za-z_][\w.-]*)["']?/;
const COMMENT = /(?<![^\s;])#.*/;
const TOKEN = [QUOTED, /<<</, HEREDOC, COMMENT, /\w+|[^]/].map(({ source }) => source).join('|');

/**
 * The lines as the shell takes them, with continued ones joined. Comments and here-documents are left
 * out, and what stands in quotes or parentheses is reduced to `_`.
 */
function commandLinesOf(script: string): string[] {
  const lines: string[] = [];
  const tokens = new RegExp(TOKEN, 'y');
  const markers: string[] = [];
  let [line, last, depth] = ['', '', 0];
  for (let match = tokens.exec(script); match; match = tokens.exec(script)) {
    const [token] = match;
    if (match.groups?.marker) markers.push(match.groups.marker);
    else if (token === '\n') {
      for (const marker of markers.splice(0)) {
        tokens.lastIndex = pastLine(script, tokens.lastIndex, marker);
      }
      if (depth > 0 || last.endsWith('|') || last === '&&') continue;
      lines.push(line.trim());
      [line, last] = ['', ''];
    } else if (token === '(') depth++;
    else if (token === ')' && depth > 0) [line, last, depth] = [`${line}_`, '_', depth - 1];
    else if (depth === 0 && !token.startsWith('#')) {
      const isQuoted = /^["'`\\]./s.test(token);
      const shown = isQuoted ? (token.includes('$?') ? '$?' : '_') : token;
      line += token === '\\\n' ? ' ' : shown;
      if (token.trim() !== '') last = last.slice(-1) + shown;
    }
  }
  return [...lines, line.trim()].filter(Boolean);
}

/** After the next line that holds only `marker`. */
function pastLine(script: string, from: number, marker: string): number {
  for (let at = from; at < script.length;) {
    const end = script.indexOf('\n', at) + 1 || script.length;
    if (script.slice(at, end).trim() === marker) return end;
    at = end;
  }
  return script.length;
}
