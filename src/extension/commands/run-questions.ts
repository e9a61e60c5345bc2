// What a person is asked before a run goes on.

import { count, listed } from '../../common/words';
import type { Preview } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { allTasksOf, type TaskForecast } from '../../protocol/status';
import { BOARD_WORKFLOW, INTEGRATION } from '../../workflow/model';
import { confirm } from '../messages';
import type { ProjectWorkflow } from '../projects/project';
import { movedBaseText, previewLines } from './preview-text';
import { ADVANCE } from './sync';
import { currentRunOf } from './target';
import { CHOOSE_POLICY, pickPolicy } from './upstream-policy';

export type RunChoice = Pick<
  Params<'run'>,
  | 'tasks'
  | 'fresh'
  | 'keepSelection'
  | 'runNumber'
  | 'onUpstreamChange'
  | 'inputs'
  | 'budget'
  | 'after'
>;

const FRESH = 'Start a Fresh Run';

export const FRESH_BOARD_RUN =
  'A fresh run does the open tasks from the latest commit. Completed tasks are not repeated: results that have not landed are carried into the new run, and land with it.';

const DIALOG_LINES = 12;

/** Asks only if tasks would start that the person has held back, or has never asked for. */
export async function askHowToRetry(
  workflow: ProjectWorkflow,
  preview: Preview,
  choice: RunChoice,
): Promise<RunChoice> {
  const run = currentRunOf(workflow);
  const known = new Map(run && allTasksOf(run).map((task) => [task.id, task]));
  const isUnasked = ({ id, action }: TaskForecast): boolean =>
    known.has(id) ? known.get(id)?.reason === 'paused' : action === 'run';
  const others = preview.tasks.filter(isUnasked).map(({ id }) => id);
  if (others.length === 0) return choice;
  const alone = 'Run Only This Task';
  const answer = await confirm(
    `Go on with all of run ${preview.runNumber} of "${preview.workflow}"?`,
    `These tasks are new, or were held back, and would start too: ${listed(others)}.`,
    'Go On with All',
    alone,
  );
  return { ...choice, keepSelection: answer !== alone };
}

/** Asks only before an agent's work is given up or updated, or a run goes on from an outdated base. */
export async function askHowToGoOn(
  preview: Preview,
  choice: RunChoice,
  previewOf: (choice: RunChoice) => Promise<Preview>,
): Promise<RunChoice & { advance?: boolean }> {
  if (preview.fresh || !questionAbout(preview, choice)) return choice;
  const { workflow, runNumber } = preview;
  // Whatever their policy is now, these have work that could be kept.
  const later = (await previewOf({ ...choice, onUpstreamChange: 'update' })).tasks.filter(
    ({ keptWork, action }) => keptWork && action !== 'continue',
  );
  const ask = (shown: Preview): Promise<string> =>
    confirm(
      questionAbout(shown, choice) ?? `Go on with run ${runNumber} of "${workflow}"?`,
      goingOnText(shown),
      'Go On with This Run',
      ...(canAdvance(shown) ? [ADVANCE] : []),
      ...(later.length > 0 ? [CHOOSE_POLICY] : []),
      FRESH,
    );
  let { onUpstreamChange } = choice;
  let answer = await ask(preview);
  while (answer === CHOOSE_POLICY) {
    onUpstreamChange = await pickPolicy(later, onUpstreamChange);
    answer = await ask(await previewOf({ ...choice, runNumber, onUpstreamChange }));
  }
  const fresh = answer === FRESH;
  const tasks = fresh && choice.keepSelection ? [] : choice.tasks;
  return { ...choice, tasks, fresh, runNumber, onUpstreamChange, advance: answer === ADVANCE };
}

function questionAbout(
  { workflow, runNumber, tasks, baseMoved }: Preview,
  { keepSelection, onUpstreamChange }: RunChoice,
): string | null {
  const discarded = tasks.filter((task) => task.discardsAgentWork).length;
  if (discarded > 0) {
    return `Running "${workflow}" may replace the accepted work of ${count(discarded, 'task')}.`;
  }
  // Whoever retries a task has chosen to go on with its run.
  if (keepSelection) return null;
  if (baseMoved) return `Go on with run ${runNumber} of "${workflow}" from its earlier base?`;
  const updated = tasks.filter(({ keptWork }) => keptWork === 'update').length;
  return updated > 0 && !onUpstreamChange
    ? `Running "${workflow}" may update the work of ${count(updated, 'task')}.`
    : null;
}

/** Work that is kept stays on the base that it began on. */
function canAdvance({ baseMoved, tasks }: Preview): boolean {
  const starts = ({ id, action, keptWork }: TaskForecast): boolean =>
    action === 'run' && !keptWork && id !== INTEGRATION;
  return !!baseMoved && tasks.some(starts);
}

function goingOnText(preview: Preview): string {
  const lines = previewLines(preview.tasks.filter(({ action }) => action !== 'keep'));
  const more = lines.length - DIALOG_LINES;
  const shown = more > 1 ? [...lines.slice(0, DIALOG_LINES), `and ${more} more`] : lines;
  const advancing =
    canAdvance(preview) && 'Advance the base to let the remaining tasks begin from there.';
  const paragraphs = [
    [movedBaseText(preview), advancing].filter(Boolean).join(' '),
    shown.join('\n') || 'Every result is up to date, so nothing would run.',
    preview.workflow === BOARD_WORKFLOW
      ? FRESH_BOARD_RUN
      : 'A fresh run starts from the latest commit and does every task again.',
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
