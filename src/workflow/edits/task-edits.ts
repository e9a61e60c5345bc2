/** Each gesture of the graph editor, as steps on a draft. */
import { TASK_FIELDS, WORKFLOW_FIELDS } from '../fields';
import type { List, Scalar } from '../syntax/tree';
import { dropAnchor, nodesIn } from './anchors';
import { fingerprint } from './data';
import { Misfire, type Draft } from './draft';
import type { FieldChange } from './graph-edit';
import { lineEnd } from './lines';
import { insertAfter, insertMembers, membersIn, removeMembers } from './members';
import { blockMembers, inline, spread } from './render';
import { replaceValue } from './replace-value';
import { setField } from './set-field';
import { applySplices, inOrder, type Splice } from './splices';

export function setFields(draft: Draft, task: string | null, changes: FieldChange[]): void {
  const known = task === null ? WORKFLOW_FIELDS : TASK_FIELDS;
  for (const { path, value } of changes) {
    const isProse = ['long-text', 'command'].includes(known.at(path)?.control ?? '');
    const change = {
      path,
      value: isProse && typeof value === 'string' ? withoutOuterLines(value) : value,
    };
    draft.settle(() => {
      const group = task === null ? draft.written.root : draft.task(task).node;
      if (!group) return change.value === null ? [] : [startFile(draft, change)];
      return setField(draft, group, known, change);
    });
  }
}

/** Empty lines around a text come and go as one types, and would turn its block into one long line. */
function withoutOuterLines(typed: string): string {
  const text = typed.replace(/^\s*\n/, '');
  const lastBreak = text.indexOf('\n', text.trimEnd().length);
  return lastBreak < 0 ? text : text.slice(0, lastBreak + 1);
}

/** In a file that holds nothing but comments. */
function startFile({ page }: Draft, { path, value }: FieldChange): Splice {
  const root = path.reduceRight((inner, key) => ({ [key]: inner }), value) as object;
  const text = page.json ? spread(root, page, '') : blockMembers(root, page, '').join('\n');
  const { length } = page.text;
  return { start: length, end: length, text: `${/[^\n]$/.test(page.text) ? '\n' : ''}${text}\n` };
}

export function appendTask(draft: Draft, id: string): void {
  const { page, written } = draft;
  const { root } = written;
  const list = taskList(draft);
  if (list && list.items.length > 0) {
    draft.apply(insertMembers(page, list, list.items.length, [{ [draft.spellingOf('id')]: id }]));
    return;
  }
  const member = root && membersIn(root).find(({ value }) => value === list);
  // An empty `[]` makes way for an indented list.
  if (member && !root.flow) draft.apply([replaceValue(page, root, member, [{ id }])]);
  else setFields(draft, null, [{ path: ['tasks'], value: [{ id }] }]);
}

export function removeTasks(draft: Draft, ids: string[]): void {
  const list = taskList(draft);
  if (!list) return;
  const gone = new Set(ids);
  const indexes = new Set(
    [...indexesOfTasks(draft)].flatMap(([id, index]) => (gone.has(id) ? [index] : [])),
  );
  draft.apply(removeMembers(draft.page, list, (index) => indexes.has(index)));
}

/** Each copy follows its original, comments and all. */
export function duplicateTasks(draft: Draft, copies: { of: string; id: string }[]): void {
  const { page } = draft;
  const list = taskList(draft);
  if (!list) return;
  const [members, indexes] = [membersIn(list), indexesOfTasks(draft)];
  const splices = copies.flatMap(({ of, id }) => {
    const { node } = draft.task(of);
    const member = members[indexes.get(of) ?? -1];
    if (member?.value !== node) throw new Misfire();
    const changes = [
      ...nodesIn(node).flatMap((part) => dropAnchor(page.text, part)),
      ...setField(draft, node, TASK_FIELDS, { path: ['id'], value: id }),
    ];
    const { start } = member;
    const end = list.flow ? member.end : lineEnd(page.text, member.end);
    const copy = applySplices(
      page.text.slice(start, end),
      inOrder(changes.map((at) => ({ ...at, start: at.start - start, end: at.end - start }))),
    );
    return insertAfter(page, list, member, [copy]);
  });
  draft.apply(splices);
}

/** Changes the id wherever it is written, so that the aliases of those places follow. */
export function renameTask(draft: Draft, from: string, to: string): void {
  const { page, written } = draft;
  const inBrackets = new Set(
    (written.root ? nodesIn(written.root) : []).flatMap((node) =>
      'flow' in node && node.flow ? membersIn(node).map(({ value }) => value) : [],
    ),
  );
  const rewrite = (node: Scalar): Splice => {
    const text = inline(to, page, { inBrackets: inBrackets.has(node), style: node.style });
    return { start: node.start, end: node.end, text };
  };
  const references = written.tasks
    .flatMap((task) => task.references)
    .filter(({ id }) => id === from);
  draft.apply([
    rewrite(draft.task(from).idNode),
    ...references.flatMap(({ node, start, end }) => {
      if (node.text === from) return [rewrite(node)];
      // Inside `a, b` there is room only for a name that needs no quotes. Others become a list later.
      const fits =
        /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(to) && page.text.slice(start, end) === from;
      return fits ? [{ start, end, text: to }] : [];
    }),
  ]);
}

/** Gives each task these dependencies, unless it has them. */
export function setDependencies(draft: Draft, wanted: Map<string, string[]>): void {
  const differing = draft.written.tasks.filter(
    ({ id, dependencies }) => fingerprint(wanted.get(id)) !== fingerprint(dependencies),
  );
  draft.settle(() =>
    differing.flatMap(({ id }) => {
      const ids = wanted.get(id) ?? [];
      const change = { path: ['dependencies'], value: ids.length > 0 ? ids : null };
      return setField(draft, draft.task(id).node, TASK_FIELDS, change);
    }),
  );
}

function taskList({ written }: Draft): List | null {
  const node = written.reading.fields?.get('tasks')?.node;
  return node?.kind === 'list' ? node : null;
}

function indexesOfTasks(draft: Draft): Map<string, number> {
  const items = taskList(draft)?.items ?? [];
  const indexes = new Map<unknown, number>(
    items.map((item, index) => [item.kind === 'alias' ? item.target : item, index]),
  );
  return new Map(
    draft.written.tasks.map(({ id, reading }) => [id, indexes.get(reading.node) ?? -1]),
  );
}
