/** Each gesture of the graph editor, as steps on a draft. */
import { TASK_FIELDS, WORKFLOW_FIELDS } from '../fields';
import { lineEnd, matchAt, padTo, pastOwnComments, startsLine } from '../syntax/lines';
import type { Alias, List, Scalar, TextSpan, SyntaxNode, ValueNode } from '../syntax/tree';
import { commentsIn } from './comments';
import { dataOf, fingerprint } from './data';
import { UnsafeEdit, type TextDraft } from './draft';
import type { FieldChange } from './graph-edit';
import { insertAfter, insertMembers, membersIn } from './members';
import { removeMembers } from './remove-members';
import { blockMembers, inline, spread } from './render';
import { replaceValue } from './replace-value';
import { setField } from './set-field';
import { applySplices, inOrder, type Splice } from './splices';

export function setFields(draft: TextDraft, task: string | null, changes: FieldChange[]): void {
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
function startFile({ page }: TextDraft, { path, value }: FieldChange): Splice {
  const root = path.reduceRight((inner, key) => ({ [key]: inner }), value) as object;
  const text = page.json ? spread(root, page, '') : blockMembers(root, page, '').join('\n');
  const { length } = page.text;
  return { start: length, end: length, text: `${/[^\n]$/.test(page.text) ? '\n' : ''}${text}\n` };
}

export function appendTask(draft: TextDraft, id: string): void {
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

export function removeTasks(draft: TextDraft, ids: string[]): void {
  const list = taskList(draft);
  if (!list) return;
  const gone = new Set(ids);
  const indexes = new Set(
    [...indexesOfTasks(draft)].flatMap(([id, index]) => (gone.has(id) ? [index] : [])),
  );
  draft.apply(
    removeMembers(draft.page, list, (index) => indexes.has(index), { withComments: true }),
  );
}

/** Each copy follows its original, comments and all. */
export function duplicateTasks(draft: TextDraft, copies: { of: string; id: string }[]): void {
  const { page } = draft;
  const list = taskList(draft);
  if (!list) return;
  const [members, indexes] = [membersIn(list), indexesOfTasks(draft)];
  const splices = copies.flatMap(({ of, id }) => {
    const { node } = draft.task(of);
    const member = members[indexes.get(of) ?? -1];
    if (member?.value !== node) throw new UnsafeEdit();
    const changes = [
      ...nodesIn(node).flatMap((part) => dropAnchor(page.text, part)),
      ...setField(draft, node, TASK_FIELDS, { path: ['id'], value: id }),
    ];
    const { start } = member;
    const end = list.flow
      ? member.end
      : pastOwnComments(page.text, member.end, padTo(page.text, start));
    const copy = applySplices(
      page.text.slice(start, end),
      inOrder(changes.map((at) => ({ ...at, start: at.start - start, end: at.end - start }))),
    );
    return insertAfter(page, list, member, [copy]);
  });
  draft.apply(splices);
}

/** Changes the id wherever it is written, so that the aliases of those places follow. */
export function renameTask(draft: TextDraft, from: string, to: string): void {
  const { page, written } = draft;
  const inBrackets = new Set(
    (written.root ? nodesIn(written.root) : []).flatMap((node) =>
      'flow' in node && node.flow ? membersIn(node).map(({ value }) => value) : [],
    ),
  );
  const rewrite = (node: Scalar): Splice => {
    const text = inline(to, page, { inBrackets: inBrackets.has(node), style: node.style });
    const onHeader = commentsIn(page, node).map(
      ({ start, end }) => ` ${page.text.slice(start, end)}`,
    );
    return { start: node.start, end: node.end, text: text + onHeader.join('') };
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
export function setDependencies(draft: TextDraft, wanted: Map<string, string[]>): void {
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

function taskList({ written }: TextDraft): List | null {
  const node = written.reading.fields?.get('tasks')?.node;
  return node?.kind === 'list' ? node : null;
}

function indexesOfTasks(draft: TextDraft): Map<string, number> {
  const items = taskList(draft)?.items ?? [];
  const indexes = new Map<unknown, number>(
    items.map((item, index) => [item.kind === 'alias' ? item.target : item, index]),
  );
  return new Map(
    draft.written.tasks.map(({ id, reading }) => [id, indexes.get(reading.node) ?? -1]),
  );
}

/**
 * Frees some parts of the text to change on their own: the first alias of each anchor in them takes
 * over the anchor and its value.
 */
export function moveAnchors(draft: TextDraft, spans: TextSpan[]): void {
  const { page, written } = draft;
  const isInside = ({ start }: TextSpan): boolean =>
    spans.some((span) => span.start <= start && start < span.end);
  const heirs = new Map<ValueNode, Alias[]>();
  for (const node of written.root ? nodesIn(written.root) : []) {
    if (node.kind !== 'alias' || !isInside(node.target)) continue;
    heirs.set(node.target, [...(heirs.get(node.target) ?? []), node]);
  }
  draft.apply(
    [...heirs].flatMap(([target, aliases]) => {
      const value = inline(dataOf(target), page, { inBrackets: true });
      const lastInside = aliases.findLastIndex(isInside);
      // Aliases up to the last one in a changing part get a plain copy.
      const copies = aliases.slice(0, lastInside + 2).map(({ start, end }, index) => ({
        start,
        end,
        text: index > lastInside ? `&${target.anchor} ${value}` : value,
      }));
      return [...dropAnchor(page.text, target), ...copies];
    }),
  );
}

function dropAnchor(text: string, node: SyntaxNode): Splice[] {
  if (node.kind === 'alias' || node.anchor === undefined) return [];
  const start = text.lastIndexOf(`&${node.anchor}`, node.start - 1);
  const nameEnd = start + 1 + node.anchor.length;
  const end = nameEnd + matchAt(text, nameEnd, /[ \t]*/y).length;
  const endsLine = end === lineEnd(text, end) && !startsLine(text, start);
  return [{ start: start - Number(endsLine && text[start - 1] === ' '), end, text: '' }];
}

/** A node and all that is written inside it, in file order. */
function nodesIn(node: SyntaxNode): SyntaxNode[] {
  if (node.kind !== 'list' && node.kind !== 'mapping') return [node];
  return [node, ...membersIn(node).flatMap(({ value }) => nodesIn(value))];
}
