/** The rules for the agents that a workflow declares. */
import { expressionsIn, isPrompt, variableFor, type Expression } from './expressions';
import { NATIVE_NAMES, labelOf } from './model';
import type { Reading } from './reading';
import type { Report } from './report';
import { fold, quote, spelledAs } from './spelling';
import type { Scalar } from './syntax/tree';
import { headOf, scalarsOf, spanWithin } from './written-tasks';

const EXAMPLE = '[my-agent, --print, "${{ prompt }}"]';
const INTERPRETER = /(^|[\\/])((ba|da|z|k|fi)?sh|cmd|powershell|pwsh|node|python[\d.]*)(\.exe)?$/i;
const SCRIPT_OPTION = /^(-[a-z]*c|-e|--eval|-command|\/c)$/i;

export function checkDeclarations(workflow: Reading, text: string, report: Report): void {
  const names = new Map<string, string>();
  for (const [name, declaration] of workflow.fields?.get('agents')?.fields ?? []) {
    const at = declaration.key ?? headOf(declaration);
    const [native, twin] = [spelledAs(name, NATIVE_NAMES), names.get(fold(name))];
    names.set(fold(name), name);
    if (native) {
      const message = `${quote(name)} is the name of ${labelOf(native)}, which Plait starts itself. Give this agent another name.`;
      report.error(at, 'invalid-value', message);
    } else if (twin !== undefined) {
      const message = `${quote(name)} is already given here, as ${quote(twin)}. Rename one.`;
      report.error(at, 'duplicate-key', message);
    }
    if (!declaration.fields) continue;
    const command = declaration.fields.get('command');
    const words = scalarsOf(declaration, 'command');
    if (!command || command.items?.length === 0) {
      const message = `The agent ${quote(name)} has no command. Add one, such as command: ${EXAMPLE}.`;
      report.error(at, 'missing-command', message);
    } else if (words.length === command.items?.length) {
      checkCommand(command, words, text, report);
    }
  }
}

function checkCommand({ node }: Reading, words: Scalar[], text: string, report: Report): void {
  const hasPrompt = (word: Scalar): boolean => expressionsIn(word.text).some(isPrompt);
  const [program, ...args] = words;
  if (!program || program.text.trim() === '' || hasPrompt(program)) {
    const message = `No shell splits this command into words. Write a list with the program first, such as ${EXAMPLE}.`;
    report.error(program ?? node, 'invalid-value', message);
    return;
  }
  const unknown = words.flatMap((word) =>
    expressionsIn(word.text)
      .filter((it) => !isPrompt(it) && it.meaning.kind !== 'text')
      .map((expression) => ({ word, expression })),
  );
  for (const { word, expression } of unknown) {
    const { source, index } = expression;
    const message = `${source} is not filled in here: an agent's command has only \${{ prompt }}.${remedyFor(expression)}`;
    report.error(spanWithin(word, source, index, text), 'unknown-expression', message);
  }
  if (unknown.length === 0 && !args.some(hasPrompt)) {
    const message = `This agent would not be told its task. Give it "\${{ prompt }}" as an argument, as in ${EXAMPLE}.`;
    report.error(node, 'missing-prompt', message);
  }
  const script = scriptIn(words);
  if (script && hasPrompt(script)) {
    const message = `Parts of the prompt, and of a failed check's output, would run as code. Pass the prompt after the script, as in [sh, -c, 'my-agent "$1"', sh, "\${{ prompt }}"].`;
    report.warn(script, 'expression-in-command', message);
  }
}

/** The word that is a program's text, also behind a wrapper such as `env`. */
function scriptIn(words: Scalar[]): Scalar | undefined {
  const start = words.findIndex(({ text }) => INTERPRETER.test(text));
  const rest = start < 0 ? [] : words.slice(start + 1);
  const at = rest.findIndex(({ text }) => !/^(-|\/[a-z]$)/i.test(text));
  return rest.slice(0, at).some(({ text }) => SCRIPT_OPTION.test(text)) ? rest[at] : undefined;
}

function remedyFor({ meaning }: Expression): string {
  if (meaning.kind !== 'input' && meaning.kind !== 'item') return '';
  return ` Put it in the task's prompt, or have the program read ${variableFor(meaning)}.`;
}
