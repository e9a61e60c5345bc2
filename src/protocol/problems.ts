import { Problem } from '../common/problem';

export function notRunYet(workflow: string): Problem {
  return new Problem('no-run', `${workflow} has not run yet.`, 'Start it with `plait run`.');
}
