import { taskSchema } from '../../src/workflow/schema/task-schema';

/** The first of `task-1`, `task-2`, … that is free. */
export function newName(taken: ReadonlySet<string>): string {
  return firstFree(taken, (number) => `task-${number}`, taken.size + 1);
}

/** `test` gives `test-2`, and `test-2` gives `test-3`. No two copies get the same name. */
export function copyNames(taken: ReadonlySet<string>, ids: string[]): { of: string; id: string }[] {
  const used = new Set(taken);
  return ids.map((of) => {
    const id = firstFree(used, (number) => `${of.replace(/-\d+$/, '')}-${number}`, 2);
    used.add(id);
    return { of, id };
  });
}

export function refuseName(taken: ReadonlySet<string>, name: string): string | null {
  if (name === '') return 'A task needs an id.';
  if (taken.has(name)) return `There is already a task ${name}.`;
  const [issue] = taskSchema.shape.id.safeParse(name).error?.issues ?? [];
  return issue ? `An id ${issue.message}.` : null;
}

function firstFree(
  taken: ReadonlySet<string>,
  name: (number: number) => string,
  from: number,
): string {
  let number = from;
  while (taken.has(name(number))) number++;
  return name(number);
}
