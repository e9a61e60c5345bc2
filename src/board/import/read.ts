import { findCycle } from '../../workflow/graph';
import { listIds } from '../task';
import { isBeadsRow, readBeads } from './beads';
import { countMatching, parseChecklist } from './checklist';
import { parseJson } from './json';
import { KIRO_LABEL, readKiro } from './kiro';
import { readSpecKit, SPEC_KIT_LABEL } from './spec-kit';
import { badList, FORMATS, type ListFile, type TaskList } from './task-list';
import { readTaskMaster, tagsIn } from './task-master';

/** Tells the format from the content. */
export function readTaskList(saved: ListFile): TaskList {
  const file = { ...saved, text: saved.text.replace(/\r\n?/g, '\n') };
  const { path, text, tag } = file;
  if (/^<{7} /m.test(text) && /^>{7} /m.test(text)) {
    throw badList(`${path} has conflict markers.`, 'Resolve the merge, and import it again.');
  }
  const list = /^\s*\{/.test(text) ? readJson(file) : readMarkdown(file);
  if (!list) {
    throw badList(
      text.trim() === '' ? `${path} is empty.` : `${path} has no tasks in a form that Plait knows.`,
      "Give Task Master's tasks.json, the issues.jsonl that `bd export` writes, or the tasks.md of Spec Kit or Kiro.",
    );
  }
  if (tag !== undefined && list.format !== 'task-master') {
    throw badList(
      `${path} is from ${FORMATS[list.format]}, which has no tags.`,
      'Leave out --tag.',
    );
  }
  const cycle = findCycle(list.tasks);
  if (cycle)
    throw badList(`In ${path}, these tasks wait for each other: ${listIds(cycle, ' → ')}.`);
  return list;
}

function readJson(file: ListFile): TaskList | null {
  const [first = '', ...rest] = file.text.trim().split('\n');
  // Each line of JSON Lines is a whole object.
  const isLines = rest.length > 0 && (first.trimEnd().endsWith('}') || rest[0]?.startsWith('{'));
  if (isLines) return readBeads(file);
  const document = parseJson(file.text, file.path);
  const tags = tagsIn(document);
  if (tags.size > 0) return readTaskMaster(file, tags);
  return rest.length === 0 && isBeadsRow(document) ? readBeads(file) : null;
}

function readMarkdown(file: ListFile): TaskList | null {
  const checklist = parseChecklist(file.text);
  const [specKit, kiro] = [
    countMatching(checklist, SPEC_KIT_LABEL),
    countMatching(checklist, KIRO_LABEL),
  ];
  if (specKit + kiro === 0) return null;
  return specKit >= kiro ? readSpecKit(file, checklist) : readKiro(file, checklist);
}
