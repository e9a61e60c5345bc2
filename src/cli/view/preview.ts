import { plaitCommand } from '../../common/shell-quoting';
import { count, listed } from '../../common/words';
import type { Preview } from '../../protocol/replies';
import type { TaskForecast } from '../../protocol/status';
import { whereText } from '../../workflow/runs-on';
import { alignColumns } from './columns';
import { oneLine, type Paint } from './text';

/** What `run` is about to do. In brief, it leaves out what goes without saying. */
export function previewLines(
  preview: Preview,
  { brief }: { brief: boolean },
  paint: Paint,
): string[] {
  const { workflow, runNumber, fresh, base, baseMoved } = preview;
  const from = base === null ? 'in your checkout' : `from ${base.slice(0, 10)}`;
  const tasks = preview.tasks.filter((task) => !brief || isNews(task, fresh));
  const kept = preview.tasks.filter(({ id, action }) => action === 'keep' && !id.startsWith('@'));
  const lines = [
    `${paint('bold', oneLine(workflow))}: ${fresh ? 'new run' : 'run'} ${runNumber}, ${from}`,
    ...alignColumns(tasks.map(forecastRow)),
  ];
  if (brief && kept.length > 0) lines.push(`  ${count(kept.length, 'result')} kept`);
  if (preview.carried.length > 0) {
    lines.push(
      `  Completed earlier, and landing with this run: ${oneLine(listed(preview.carried, 20))}`,
    );
  }
  if (baseMoved) {
    lines.push(
      paint(
        'yellow',
        `${baseMoved.branch} has moved on by ${count(baseMoved.commits, 'commit')}.`,
      ) +
        ` This run keeps its base: ${plaitCommand('sync', workflow, '--advance')} takes them in, and ${plaitCommand('run', workflow, '--fresh')} starts over.`,
    );
  }
  return lines;
}

function isNews({ id, action }: TaskForecast, fresh: boolean): boolean {
  if (fresh || (id.startsWith('@') && action !== 'verify')) return false;
  return action !== 'keep' && action !== 'wait';
}

function forecastRow({ id, action, why, runsOn, image = '' }: TaskForecast): string[] {
  const where = runsOn ? `; ${whereText({ kind: runsOn, image })}` : '';
  return [`  ${action}`, oneLine(id), oneLine(why + where)];
}
