import { block, code, inert, plain } from '../../common/markdown';
import { count, shorten, singleSpaced } from '../../common/words';
import { specsOf, taskOf, type Run } from '../../engine/model';
import {
  allTasksOf,
  type CheckStatus,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';
import { INTEGRATION, isNative } from '../../workflow/model';

// The text of a pull request. Whatever an agent or a workflow wrote in it is only text.

/** GitHub's limits, in characters. */
const LONGEST_TITLE = 256;
const LONGEST_BODY = 65_536;

const START = '<!-- plait:start: `plait publish` replaces what is between these marks -->';
const END = '<!-- plait:end -->';
const OWN_PART = /^<!-- plait:start\b(?:(?!^<!-- plait:start\b).)*?^<!-- plait:end -->/ms;

/** How long each last message may be, tried in turn until the whole fits. */
const MESSAGE_LENGTHS = [8000, 2000, 500, 0];

export function titleOf(run: Run, task: string): string {
  const title = task === INTEGRATION ? run.header.workflow : taskOf(run, task).spec.title;
  return shorten(singleSpaced(inert(title)), LONGEST_TITLE);
}

/** `body` with Plait's part renewed, or added at its end. */
export function bodyOf(run: Run, status: RunStatus, task: string, body = ''): string {
  const found = OWN_PART.exec(body);
  const [before, after] = found
    ? [body.slice(0, found.index), body.slice(found.index + found[0].length)]
    : [body && `${body.trimEnd()}\n\n`, ''];
  const included = upstreamOf(specsOf(run), [task]);
  const tasks = allTasksOf(status).filter(({ id }) => id === task || included.has(id));
  const part = ownPart(run, tasks, LONGEST_BODY - before.length - after.length);
  return part === null ? body : `${before}${part}${after}`;
}

/** Null if there is no room even for its first lines. */
function ownPart(run: Run, tasks: TaskStatus[], room: number): string | null {
  const { workflow, runNumber } = run.header;
  const head = [`Made with Plait: run ${runNumber} of ${code(workflow)}.`];
  const overridden = tasks.filter((task) => task.overridden).length;
  if (overridden > 0) head.push(`**A check was overridden in ${count(overridden, 'task')}.**`);
  const whole = (sections: string[]): string => [START, ...head, ...sections, END].join('\n\n');

  let sections: string[] = [];
  for (const length of MESSAGE_LENGTHS) {
    sections = tasks.flatMap((task) => sectionOf(task, length) ?? []);
    if (whole(sections).length <= room) return whole(sections);
  }
  const rest = (shown: number): string => `And ${sections.length - shown} more.`;
  let used = whole([rest(0)]).length;
  if (used > room) return null;
  const fitting = sections.filter((section) => (used += section.length + 2) <= room);
  return whole([...fitting, rest(fitting.length)]);
}

function sectionOf(task: TaskStatus, messageLength: number): string | null {
  const { id, title, state, lastMessage } = task;
  const checks = task.checks.map(checkLine);
  if (id === INTEGRATION) {
    return checks.length > 0 ? `### All tasks together\n\n${checks.join('\n')}` : null;
  }
  const heading = `### ${plain(title)}${title === id ? '' : ` (${code(id)})`}`;
  if (state === 'skipped') return `${heading}\n\nSkipped.`;
  // Of any other agent there is only its terminal's text, which may show what its commands printed.
  const isMessage = !task.agent || isNative(task.agent);
  const message =
    lastMessage && isMessage && messageLength > 0 ? [block(lastMessage, messageLength)] : [];
  return [heading, checks.join('\n') || 'It has no check.', ...message].join('\n\n');
}

function checkLine({ kind, name, outcome }: CheckStatus): string {
  const lead = { outputs: 'the outputs ', command: '', agent: 'a review by ' }[kind];
  const verdict = outcome === 'pass' ? 'Passed:' : '**Overridden, not passed:**';
  return `- ${verdict} ${lead}${code(name)}`;
}
