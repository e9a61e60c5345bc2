import type { Environment } from '../../common/environment';
import { plaitCommand } from '../../common/shell-quoting';
import type { Run } from '../../engine/model';
import type { Repository } from '../../git/repository';
import { INTEGRATION } from '../../workflow/model';

/** One use of `publish`, with every default applied. */
export interface Publishing {
  /** As seen from the caller's checkout. */
  repository: Repository;
  env: Environment;
  run: Run;
  /** The integration, for the whole run. */
  task: string;
  branch: string;
  push: boolean;
  pr: boolean;
}

/** The command that asks for it, for a remedy. */
export function publishCommand({
  run,
  task,
  branch,
  push,
  pr,
}: Pick<Publishing, 'run' | 'task' | 'push' | 'pr'> & { branch?: string }): string {
  return plaitCommand(
    'publish',
    run.header.workflow,
    ...(task === INTEGRATION ? [] : ['--task', task]),
    ...(branch === undefined ? [] : ['--branch', branch]),
    ...(pr ? ['--pr'] : push ? ['--push'] : []),
  );
}
