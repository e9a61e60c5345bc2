import { budgetText } from '../common/budget';
import { block, code, plain } from '../common/markdown';
import { totalUsageParts } from '../common/usage';
import { count, elapsedWords } from '../common/words';
import { shownTasksOf, warningsOf, type RunStatus, type TaskStatus } from './status';
import { checkName, findingsOf, OUTCOME_WORDS } from './status-text';

/** A comment on GitHub may have 65,536 characters. */
const LONGEST_REPORT = 60_000;
const LONGEST_MESSAGE = 2000;

/** A run for a pull request. */
export function markdownReport(run: RunStatus): string {
  const tasks = shownTasksOf(run);
  const rows = fitting(
    tasks.map(rowOf),
    LONGEST_REPORT / 2,
    (left) => `| And ${left} more | | | | |`,
  );
  const table = [
    '| Task | State | Checks | Time | Usage |',
    '| --- | --- | --- | --- | --- |',
    ...rows,
  ];
  // What has gone wrong comes first, so that it is never what is left out.
  const isWell = ({ state, overridden }: TaskStatus): number =>
    Number(state === 'accepted' && !overridden);
  const sections = tasks
    .toSorted((a, b) => isWell(a) - isWell(b))
    .flatMap((task) => sectionOf(task) ?? []);
  const start = [
    `## ${plain(run.workflow)}, run ${run.runNumber}: ${run.state}`,
    factsOf(run),
    table.join('\n'),
  ].join('\n\n');
  return [
    start,
    ...fitting(sections, LONGEST_REPORT - start.length, (left) => `And ${left} more.`),
  ].join('\n\n');
}

function fitting(parts: string[], room: number, rest: (left: number) => string): string[] {
  let used = 0;
  const shown = parts.filter((part) => (used += part.length + 2) <= room);
  return shown.length < parts.length ? [...shown, rest(parts.length - shown.length)] : shown;
}

function factsOf({ tasks, usage, budget, inputs = {}, integration }: RunStatus): string {
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  const overridden = [...tasks, integration].filter((task) => task.overridden).length;
  const spent = totalUsageParts(usage).join(', ');
  const facts = [
    `${accepted} of ${count(tasks.length, 'task')} accepted`,
    overridden > 0 && `**A check was overridden in ${count(overridden, 'task')}**`,
    spent &&
      `Usage: ${plain(spent)}${usage.costIncomplete ? ' (not every session has reported its cost)' : ''}`,
    budget && `Budget: ${plain(budgetText(budget))}`,
    ...Object.entries(inputs).map(
      ([name, value]) => `Input ${code(name)}: ${value.trim() ? code(value) : 'empty'}`,
    ),
  ];
  return facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n');
}

function rowOf(task: TaskStatus): string {
  const { state, reason, overridden, message, checks, usage } = task;
  const said = `${state}${overridden ? ', overridden' : ''}${reason ? ` (${reason})` : ''}`;
  const cells = [
    nameOf(task),
    state === 'failed' && message ? `**${said}**: ${code(message).replaceAll('|', '\\|')}` : said,
    checks.map((check) => `${plain(checkName(check))}: ${OUTCOME_WORDS[check.outcome]}`).join('; '),
    elapsedWords(task) ?? '',
    plain(totalUsageParts(usage).join(', ')),
  ];
  return `| ${cells.join(' | ')} |`;
}

function nameOf({ id, title }: TaskStatus): string {
  return title === id || id.startsWith('@') ? plain(title) : `${plain(title)} (${plain(id)})`;
}

function sectionOf(task: TaskStatus): string | null {
  const { state, message, lastMessage, checkOutput } = task;
  const findings = findingsOf(task);
  const isOutputNews = state === 'failed' && !findings.some(({ text }) => text === checkOutput);
  const parts = [
    ...[message, ...warningsOf(task)].map((text) => ({ heading: '', text })),
    { heading: 'Check output', text: isOutputNews ? checkOutput : null },
    { heading: 'Last message', text: lastMessage },
    ...findings,
  ].flatMap(({ heading, text }) =>
    text?.trim() ? [...(heading ? [`${plain(heading)}:`] : []), block(text, LONGEST_MESSAGE)] : [],
  );
  return parts.length > 0 ? [`### ${nameOf(task)}`, ...parts].join('\n\n') : null;
}
