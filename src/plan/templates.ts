// From a task as it is written to the tasks that run: with the run's inputs, and once for each item.
import { Problem } from '../common/problem';
import { shorten } from '../common/words';
import { expressionsIn, fill, type Values } from '../workflow/expressions';
import { upstreamOf } from '../workflow/graph';
import { LIMIT_MESSAGES, MAX_ITEM_LENGTH, MAX_TASKS } from '../workflow/limits';
import type { ItemSource } from '../workflow/model';
import {
  isBranchName,
  patternStaysInside,
  repositoryFolder,
  repositoryPath,
} from '../workflow/paths';
import { branchOf } from './names';
import {
  instructionOf,
  workKeyOf,
  type Gate,
  type Plan,
  type RunHeader,
  type TaskSpec,
  type TaskTemplate,
  type Work,
} from './spec';

export function instantiate(
  { spec: template, inputsKey }: TaskTemplate,
  values: Values,
  header: RunHeader,
): TaskSpec {
  const { cwd: typedCwd = '.', ...spec } = template;
  const { item } = values;
  const id = item === undefined ? spec.id : `${spec.id}[${item}]`;
  const filled = (text: string): string => fill(text, values);
  const valid = (field: string, text: string, clean: Clean): string =>
    requireValid(id, field, filled(text), clean);

  const work = fillWork(spec.work, filled);
  const cwd = valid('cwd', typedCwd, repositoryFolder);
  const named =
    spec.branch &&
    valid('branchName', spec.branch, (it) =>
      it && isBranchName(it) && !/\p{Cc}/u.test(it) ? it : null,
    );
  const context = [inputsKey, cwd, item ?? ''];
  const keyed = [instructionOf(work), ...(context.some(Boolean) ? context : [])].join('\0');
  return {
    ...spec,
    id,
    title: titleOf(template, values),
    work,
    workKey: work.kind === 'none' ? '' : workKeyOf(work.kind, keyed),
    gates: spec.gates.map((gate) =>
      fillGate(gate, filled, (path) => valid('output', path, repositoryPath)),
    ),
    branch: spec.executor.kind === 'checkout' ? null : (named ?? branchOf(header, id)),
    candidates: spec.candidates.map((it) => ({
      ...it,
      id: `@${id}/${it.id}`,
      branch: branchOf(header, `@${id}/${it.id}`),
    })),
    choose:
      typeof spec.choose === 'string'
        ? spec.choose
        : { ...spec.choose, prompt: filled(spec.choose.prompt) },
    ...(cwd && { cwd }),
    ...(item !== undefined && { itemOf: { task: spec.id, item } }),
  };
}

/** An item is added to a title that does not tell the items apart. */
function titleOf({ id, title }: TaskTemplate['spec'], values: Values): string {
  const namesItem = expressionsIn(title).some(({ meaning }) => meaning.kind === 'item');
  if (values.item === undefined || namesItem) return fill(title, values);
  return title === id ? `${id}[${values.item}]` : `${fill(title, values)}: ${values.item}`;
}

function fillWork(work: Work, filled: (text: string) => string): Work {
  if (work.kind === 'none') return work;
  return work.kind === 'agent'
    ? { ...work, prompt: filled(work.prompt) }
    : { ...work, command: filled(work.command) };
}

function fillGate(
  gate: Gate,
  filled: (text: string) => string,
  pathOf: (typed: string) => string,
): Gate {
  switch (gate.kind) {
    case 'outputs':
      return { ...gate, paths: gate.paths.map(pathOf) };
    case 'command':
      return { ...gate, command: filled(gate.command) };
    case 'agent':
      return { ...gate, prompt: filled(gate.prompt) };
    default:
      return gate;
  }
}

/** Null if it is not allowed. */
type Clean = (text: string) => string | null;

function requireValid(task: string, field: string, text: string, clean: Clean): string {
  const cleaned = clean(text);
  if (cleaned !== null) return cleaned;
  const wanted =
    field === 'branchName' ? 'a name that git accepts for a branch' : 'inside the repository';
  const cause = `The ${field} of ${task} comes out as ${JSON.stringify(shorten(text, 200))}, which is not ${wanted}.`;
  throw new Problem('invalid-value', cause, 'Change that value, or the field.', 'invalid');
}

/** The task with the `forEach` itself. Its items depend on it, and it does nothing but list them. */
export function listingTaskOf(
  template: TaskTemplate,
  typed: ItemSource,
  { inputs }: Values,
): TaskSpec {
  const { cwd, budget, ...spec } = template.spec;
  // A task with `forEach` has expressions in any file.
  const filled = (text: string): string => fill(text, { inputs: inputs ?? {} });
  const source: ItemSource =
    typed.kind === 'list'
      ? { ...typed, items: typed.items.map(filled) }
      : typed.kind === 'files'
        ? {
            ...typed,
            glob: requireValid(spec.id, 'forEach', filled(typed.glob), (it) =>
              it && patternStaysInside(it) ? it : null,
            ),
          }
        : { ...typed, path: requireValid(spec.id, 'forEach', filled(typed.path), repositoryPath) };
  return {
    ...spec,
    title: spec.id,
    gates: [],
    branch: null,
    candidates: [],
    forEach: { source, template },
  };
}

/**
 * The plan with a task for each item, in place of those that it had. `listed` gives the items that
 * were last read from a baseline.
 */
export function withItems(
  { settings, tasks }: Plan,
  header: RunHeader,
  listed: (task: string) => readonly string[] | undefined,
): Plan {
  const listOf = new Map(
    tasks.flatMap(({ id, itemOf }) => (itemOf ? [[id, itemOf.task] as const] : [])),
  );
  const written = tasks.filter(({ itemOf }) => !itemOf);
  const lists = written.flatMap(({ id, forEach }) => {
    if (!forEach) return [];
    const { source, template } = forEach;
    const items = source.kind === 'list' ? source.items : (listed(id) ?? []);
    return { id, template, items: [...new Set(items.map((it) => it.trim()).filter(Boolean))] };
  });
  // The last task is the integration.
  const total = lists.reduce((sum, { items }) => sum + items.length - 1, written.length - 1);
  if (total > MAX_TASKS) {
    throw new Problem(
      'limit',
      `With the items of its lists, the run would have ${total.toLocaleString('en')} tasks.`,
      LIMIT_MESSAGES.tasks,
      'invalid',
    );
  }

  const made = new Map(
    lists.map(({ id, template, items }) => {
      const specs = items.map((item) => {
        const spec = instantiate(
          template,
          { inputs: settings.inputs?.values, item: requireItem(id, item) },
          header,
        );
        return { ...spec, dependencies: [id] };
      });
      return [id, specs];
    }),
  );
  const allOf = (id: string): string[] => {
    const items = made.get(id) ?? [];
    return items.length > 0 ? items.map((it) => it.id) : [id];
  };
  const all = written.flatMap((spec) => {
    const dependencies = [...new Set(spec.dependencies.map((id) => listOf.get(id) ?? id))].flatMap(
      allOf,
    );
    return [{ ...spec, dependencies }, ...(made.get(spec.id) ?? [])];
  });
  requireDistinct(all);
  return { settings, tasks: all };
}

function requireItem(task: string, item: string): string {
  if (item.length <= MAX_ITEM_LENGTH && !/\p{Cc}/u.test(item)) return item;
  const cause = `${JSON.stringify(shorten(item, 80))} cannot be an item of ${task}.`;
  throw new Problem('invalid-value', cause, LIMIT_MESSAGES.item, 'invalid');
}

function requireDistinct(tasks: TaskSpec[]): void {
  const [ids, owners] = [new Set<string>(), new Map<string, string>()];
  for (const { id, branch } of tasks) {
    if (ids.has(id)) {
      throw new Problem(
        'duplicate-id',
        `An item would have the id ${id}, which another task has.`,
        'Rename that task.',
        'invalid',
      );
    }
    ids.add(id);
    if (branch === null) continue;
    // On macOS and Windows, names that differ only in case are one branch.
    const owner = owners.get(branch.toLowerCase());
    if (owner !== undefined) {
      throw new Problem(
        'duplicate-branch',
        `${owner} and ${id} would both have the branch ${branch}.`,
        'Give each task its own.',
        'invalid',
      );
    }
    owners.set(branch.toLowerCase(), id);
  }
}

/** The targets with their items, and the upstream of both. */
export function neededFor(tasks: readonly TaskSpec[], targets: readonly string[]): Set<string> {
  return new Set([...withItemIds(tasks, targets), ...upstreamOf(tasks, targets)]);
}

/** The ids, each with the tasks of its items. */
export function withItemIds(tasks: readonly TaskSpec[], ids: readonly string[]): string[] {
  const named = new Set(ids);
  return [
    ...ids,
    ...tasks.flatMap(({ id, itemOf }) => (itemOf && named.has(itemOf.task) ? id : [])),
  ];
}
