/** Valid YAML that probably does not say what was meant, and would only show after paid work. */
import { commandsOf } from './commands';
import type { Reading } from './reading';
import type { Report } from './report';
import { hasOpenQuote, isShellTest } from './shell-script';
import { quote } from './spelling';
import type { Scalar } from './syntax/tree';
import { reviewersOf, scalarOf, scalarsOf, type WrittenTask } from './written-tasks';

/** The canonical keys of the texts that people write freely, and so forget to put in quotes. */
export const PROSE_KEYS = ['prompt', 'title', 'description'];
export const COMMAND_KEYS = ['run', 'setup', 'check', 'finalCheck'];

interface Context {
  text: string;
  report: Report;
  task?: string;
}

export function warnOfMisreadings(
  workflow: Reading,
  tasks: WrittenTask[],
  text: string,
  report: Report,
): void {
  const groups = [
    { reading: workflow },
    { reading: workflow.fields?.get('defaults') },
    ...tasks,
    ...reviewersOf(workflow, tasks).map(({ reading, task }) => ({ reading, id: task })),
  ];
  for (const group of groups) {
    const { reading } = group;
    const context = { text, report, task: 'id' in group ? group.id : undefined };
    for (const key of PROSE_KEYS) warnOfComment(scalarOf(reading, key), continuesProse, context);
    for (const key of ['check', 'finalCheck']) warnOfTest(reading?.fields?.get(key), context);
    for (const path of scalarsOf(reading, 'outputs')) warnOfPaths(path, reading, context);
  }
  for (const { node, task } of commandsOf(workflow, tasks)) {
    warnOfComment(node, hasOpenQuote, { text, report, task });
  }
}

/** As in `Fix #12`, `Fix issue # 12` and `Add a # heading`. */
function continuesProse(kept: string, comment: string): boolean {
  return /^#(\w| +\d+\b)/.test(comment) || / (an?|the|of|with)$/.test(kept);
}

/** As in `#TODO` and `# 2 retries are enough`. */
const MAY_BE_A_REMARK = /^#([A-Z]{3}| +\d+( +\S+){2})/;
const COMMENT = /([ \t]+)(#.*)/y;

function warnOfComment(
  node: Scalar | undefined,
  isCut: (kept: string, comment: string) => boolean,
  { text, report, task }: Context,
): void {
  if (node?.style !== 'plain') return;
  COMMENT.lastIndex = node.end;
  const [, space = '', comment] = COMMENT.exec(text) ?? [];
  if (comment === undefined || !isCut(node.text, comment)) return;
  const start = node.end + space.length;
  const message =
    'YAML takes " #" for the start of a comment, so the text ends here. Put it in quotes to keep the rest.';
  const fix = { putInQuotes: true } as const;
  report.warn({ start, end: start + comment.trimEnd().length }, 'cut-by-comment', message, {
    task,
    ...(MAY_BE_A_REMARK.test(comment) ? { possibleFixes: [fix] } : { fix }),
  });
}

function warnOfTest(checks: Reading | undefined, { text, report, task }: Context): void {
  if (checks?.node.kind !== 'list' || !checks.node.flow) return;
  const { node } = checks;
  const [only, other] = node.items;
  if (other || only?.kind !== 'scalar' || only.style !== 'plain') return;
  const isTest = isShellTest(text.slice(node.start, node.end));
  if (!isTest && !only.text.startsWith('-')) return;
  const message = `YAML takes the brackets for a list, so the command is ${quote(only.text)}. Put a shell test in quotes, as in "[ -f file ]".`;
  report.warn(node, 'test-as-list', message, {
    task,
    fix: isTest ? { putInQuotes: true } : undefined,
  });
}

function warnOfPaths(node: Scalar, group: Reading | undefined, { report, task }: Context): void {
  const outputs = group?.fields?.get('outputs');
  // JSON has every text in quotes, so there it takes a list to say that a path is one.
  const isLoneInJson = outputs?.node === node && outputs.key?.style === 'double';
  if (node.style !== 'plain' && !isLoneInJson) return;
  const hasComma = /[,，、]/.test(node.text);
  const paths = node.text
    .split(hasComma ? /[,，、]/ : ' ')
    .map((path) => path.trim())
    .filter(Boolean);
  if (!hasComma && (paths.length < 2 || !paths.every((path) => /\.[a-z]\w*$/.test(path)))) return;
  const remedy = isLoneInJson
    ? 'Write several as ["a", "b"], or put it alone in a list if it is one.'
    : 'Write several as [a, b], or put it in quotes if it is one.';
  const message = `${quote(node.text)} is read as one path. ${remedy}`;
  // The parts of `src/{a,b}.ts` are no paths.
  const fix = paths.length > 0 && !node.text.includes('{') ? { splitInto: paths } : undefined;
  report.warn(node, hasComma ? 'comma-in-path' : 'space-in-path', message, { task, fix });
}
