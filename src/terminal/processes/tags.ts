import type { Environment } from '../../common/environment';

/** Marks every descendant of a process, however it detaches, unless it clears its environment. */
const VARIABLE = 'PLAIT_PROCESS_TAGS';
const ASSIGNMENT = new RegExp(`(?:^|[\\0 ])${VARIABLE}=([\\w,-]*)`);

/** Adds to the tags already there, so that a Plait inside a task hides nothing from the outer one. */
export function withTag(env: Environment, tag: string): Environment {
  const tags = [process.env[VARIABLE], env[VARIABLE], tag].flatMap(
    (list) => list?.split(',') ?? [],
  );
  return { ...env, [VARIABLE]: [...new Set(tags)].join(',') };
}

/** The tags in a listing of variables that are separated by NUL or by spaces. */
export function tagsIn(variables: string): string[] {
  return ASSIGNMENT.exec(variables)?.[1]?.split(',') ?? [];
}
