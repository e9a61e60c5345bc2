import * as z from 'zod';
import {
  subjectAndRest,
  tasksIn,
  waitingPastCompleted,
  type Checklist,
  type ChecklistTask,
} from './checklist';
import { checked, id, parseJson } from './json';
import { Notes, origin, paragraphs, type ListFile, type TaskList } from './task-list';

export const KIRO_LABEL = /^(?:\*\*)?(\d+(?:\.\d+)*[a-z]?)\.?(?:\*\*)?(?=\s|$)[ \t]*/;

const waveList = z.object({
  waves: z.array(
    z
      .object(
        { id: z.unknown(), wave: z.unknown(), tasks: z.array(id, 'must be a list') },
        'must be an object',
      )
      .partial({ id: true, wave: true }),
    'must be a list',
  ),
});

interface Leaf extends ChecklistTask {
  /** Outermost first. */
  parents: ChecklistTask[];
}

export function readKiro(file: ListFile, checklist: Checklist): TaskList {
  const notes = new Notes();
  const leaves = leavesOf(tasksIn(checklist, KIRO_LABEL, file.path, notes), notes);
  const waves = wavesIn(file, checklist);
  const edges = edgesOf(stagesOf(leaves, waves ?? [], waves && notes));
  const tasks = leaves.map((leaf) => {
    const [subject, rest] = subjectAndRest(leaf);
    const context = paragraphs(
      leaf.parents.flatMap((it) => [`${it.label} ${it.title}`, it.details]),
    );
    if (leaf.isOptional) notes.add('Optional, and so made manual', leaf.id);
    return {
      id: leaf.id,
      subject,
      description: paragraphs([
        rest,
        leaf.details,
        origin(file, leaf.label),
        ['It is part of', context],
      ]),
      dependencies: edges.get(leaf) ?? [],
      completed: leaf.isDone,
      manual: leaf.isOptional,
    };
  });
  const guess = waves
    ? 'The waves name no dependencies, so each task waits for the whole wave before it.'
    : 'The file has no waves, so each task waits for the one before it.';
  return {
    format: 'kiro',
    tasks: waitingPastCompleted(file.path, tasks),
    notes: [guess, ...notes.all()],
  };
}

/** Children are not always indented, so the numbers decide. A parent's box says nothing reliable. */
function leavesOf(tasks: ChecklistTask[], notes: Notes): Leaf[] {
  const latest = new Map<string, ChecklistTask>();
  const all = tasks.map((task) => {
    const parts = task.label.split('.');
    const parents = parts
      .slice(1)
      .flatMap((_, at) => latest.get(parts.slice(0, at + 1).join('.')) ?? []);
    latest.set(task.label, task);
    return { task, parents };
  });
  const items = all.map(({ task, parents }) => ({
    task,
    leaf: { ...task, parents, isOptional: [task, ...parents].some((it) => it.isOptional) },
  }));
  const hasChildren = new Set(all.flatMap(({ parents }) => parents));
  const hasRequired = new Set(items.flatMap(({ leaf }) => (leaf.isOptional ? [] : leaf.parents)));
  return items.flatMap(({ task, leaf }) => {
    if (!hasChildren.has(task)) {
      if (!task.isDone && leaf.parents.some(({ isDone }) => isDone))
        notes.add('Pending, though their parent is ticked', task.id);
      return leaf;
    }
    if (task.details.replace(/^.*_Requirements:.*$/gm, '').trim() === '') return [];
    // Kiro often hangs optional tests under the item that has the work.
    const isWork = !leaf.isOptional && !hasRequired.has(task);
    notes.add(
      isWork
        ? 'Parents that became tasks, since they have steps of their own and only optional children'
        : "Parents whose own text is only in their children's descriptions",
      task.id,
    );
    return isWork ? leaf : [];
  });
}

/** The labels in each wave, in order. Null if the file has none. */
function wavesIn({ path }: ListFile, { fences }: Checklist): string[][] | null {
  const fence = fences.find(({ text }) => /^\s*\{\s*"waves"/.test(text));
  if (!fence) return null;
  const where = `block of waves at line ${fence.line} of ${path}`;
  const { waves } = checked(waveList, parseJson(fence.text, `The ${where}`), `the ${where}`);
  const numberOf = (wave: (typeof waves)[number]): number => Number(wave.id ?? wave.wave);
  return waves.toSorted((a, b) => numberOf(a) - numberOf(b) || 0).map(({ tasks }) => tasks);
}

/**
 * The tasks that may run together, in order. One that is in no wave, such as a checkpoint, has a
 * stage of its own, after all that stands before it in the file.
 */
function stagesOf(leaves: Leaf[], waves: string[][], notes: Notes | null): Leaf[][] {
  const waveOf = new Map(
    waves.flatMap((labels, wave) => labels.map((it) => [it.replace(/\.$/, ''), wave])),
  );
  /** Before the first wave, and then each wave with what follows it. */
  const slots = [[], ...waves].map((): { wave: Leaf[]; after: Leaf[][] } => ({
    wave: [],
    after: [],
  }));
  let furthest = 0;
  for (const leaf of leaves) {
    const wave = [...leaf.parents, leaf]
      .map(({ label }) => waveOf.get(label))
      .findLast((it) => it !== undefined);
    if (wave === undefined) {
      notes?.add('In no wave, and so after all that stands before them', leaf.id);
      slots[furthest]?.after.push([leaf]);
    } else {
      slots[wave + 1]?.wave.push(leaf);
      furthest = Math.max(furthest, wave + 1);
    }
  }
  return slots.flatMap(({ wave, after }) => [wave, ...after]);
}

/** Nothing waits for an optional task, which Kiro too skips when it runs them all. */
function edgesOf(stages: Leaf[][]): Map<Leaf, string[]> {
  const edges = new Map<Leaf, string[]>();
  let before: string[] = [];
  for (const stage of stages) {
    for (const leaf of stage) edges.set(leaf, before);
    const required = stage.filter(({ isOptional }) => !isOptional);
    if (required.length > 0) before = required.map(({ id }) => id);
  }
  return edges;
}
