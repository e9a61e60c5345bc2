import { resolve } from 'node:path';
import { describeImport } from '../../board/import/report';
import { importTaskList } from '../../project/board-import';
import { answer, type Invocation } from '../invocation';
import { openBoard, refuseInTask, type BoardOptions } from '../open-board';
import { oneLine } from '../view/text';

export async function importList(
  cli: Invocation,
  file: string,
  options: BoardOptions & { tag?: string; dryRun?: boolean },
): Promise<void> {
  const { tag, dryRun = false } = options;
  const opened = await openBoard(cli, options);
  if (!dryRun) refuseInTask(opened, 'import a plan');
  const [checkout, boardFolder] = [opened.repository?.checkout ?? cli.cwd, opened.store.folder];
  const report = await importTaskList({
    file: resolve(cli.cwd, file),
    checkout,
    boardFolder,
    tag,
    dryRun,
  });
  const changed = report.tasks.filter(({ action }) => action !== 'keep');
  answer(cli, options, report, (paint) => [
    paint('bold', oneLine(describeImport(report))),
    ...changed.map(
      ({ action, id, sourceId, subject }) =>
        `  ${action} ${oneLine(`${id}: ${subject}`)}  ${paint('dim', oneLine(`[${sourceId}]`))}`,
    ),
    ...(report.notes.length > 0 ? ['', 'Left out or guessed:'] : []),
    ...report.notes.map((note) => `  ${oneLine(note)}`),
    ...(dryRun ? ['', 'Nothing was changed.'] : []),
  ]);
}
