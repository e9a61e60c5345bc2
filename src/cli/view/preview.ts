import { count } from '../../common/words';
import type { Preview } from '../../protocol/replies';
import type { TaskForecast } from '../../protocol/status';
import { alignColumns } from './columns';
import { oneLine, paint, shellWord } from './text';

/** What `run` is about to do. In brief, it leaves out what goes without saying. */
export function previewLines(preview: Preview, { brief }: { brief: boolean }): string[] {
  const { workflow, runNumber, fresh, base, baseMoved } = preview;
  const from = base === null ? 'in your checkout' : `from ${base.slice(0, 10)}`;
  const tasks = preview.tasks.filter((task) => !brief || isNews(task, fresh));
  const kept = preview.tasks.filter(({ id, action }) => action === 'keep' && !id.startsWith('@'));
  const lines = [
    `${paint('bold', oneLine(workflow))}: ${fresh ? 'new run' : 'run'} ${runNumber}, ${from}`,
    ...alignColumns(tasks.map(({ id, action, why }) => [`  ${action}`, oneLine(id), oneLine(why)])),
  ];
  if (brief && kept.length > 0) lines.push(`  ${count(kept.length, 'result')} kept`);
  if (baseMoved) {
    const name = shellWord(workflow);
    lines.push(
      paint(
        'yellow',
        `${baseMoved.branch} has moved on by ${count(baseMoved.commits, 'commit')}.`,
      ) +
        ` This run keeps its base: \`plait sync ${name}\` merges them in, and \`plait run ${name} --fresh\` starts over.`,
    );
  }
  return lines;
}

function isNews({ id, action }: TaskForecast, fresh: boolean): boolean {
  if (fresh || (id.startsWith('@') && action !== 'verify')) return false;
  return action !== 'keep' && action !== 'wait';
}
