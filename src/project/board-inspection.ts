import type { BoardProblem, BoardSnapshot } from '../board/task';
import { explain, Problem } from '../common/problem';
import type { Repository } from '../git/repository';
import { withResults } from './board-results';
import { readOwnSettings } from './board-settings';

/** The board with what its files alone cannot tell: what git has, and which settings are not valid. */
export async function inspectBoard(
  stored: BoardSnapshot,
  settingsFile: string,
  repository: Repository | null,
): Promise<BoardSnapshot> {
  const { tasks, problems } = repository ? await withResults(repository, stored) : stored;
  const open = tasks.filter(({ status }) => status !== 'completed');
  const settings = await readOwnSettings(settingsFile, open);
  const invalid = open.flatMap(({ id, file }): BoardProblem[] => {
    const own = settings.get(String(id));
    return own instanceof Problem ? [{ code: 'invalid-setting', file, message: explain(own) }] : [];
  });
  return { tasks, problems: [...problems, ...invalid] };
}
