/** The rules for `runsOn` that involve more than one value. */
import { checkText } from './expression-checks';
import { TASK_FIELDS } from './fields';
import { entriesOf, isExtension, type Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';
import { resolve, type Scalar, type SyntaxNode } from './syntax/tree';
import { isSharedWorkspace, keyOf, spanWithin, type WrittenTask } from './written-tasks';

const PLACES = TASK_FIELDS.find('runsOn')?.children;

export function checkRunsOn(
  workflow: Reading,
  tasks: WrittenTask[],
  text: string,
  report: Report,
): void {
  const isShared = isSharedWorkspace(workflow);
  const defaults = { id: undefined, reading: workflow.fields?.get('defaults') };
  for (const { id: task, reading } of [defaults, ...tasks]) {
    const runsOn = reading?.fields?.get('runsOn');
    if (!runsOn?.fields) continue;
    checkPlace(runsOn, report, task);
    refuseExpressions(runsOn.node, text, report, task);
    if (!isShared) continue;
    const message =
      'In a shared workspace every task works in your checkout, which a container or a pod cannot reach. Remove "runsOn", or "executionMode".';
    report.error(keyOf(runsOn), 'conflicting-keys', message, { task });
  }
}

function checkPlace({ key, node, fields }: Reading, report: Report, task?: string): void {
  const [place, other] = fields?.values() ?? [];
  if (!place) {
    // A key that is no place has an error already.
    const keys = node.kind === 'mapping' ? entriesOf(node).map((entry) => entry.key.text) : [];
    if (keys.some((typed) => !isExtension(typed) && !PLACES?.find(typed))) return;
    const message =
      'This names no image to run in. Write { container: { image: my-image } }, { kubernetes: { image: my-image } } or local.';
    report.error(key ?? node, 'missing-image', message, { task });
  } else if (other) {
    const message = 'A task runs in one place. Keep either "container" or "kubernetes".';
    report.error(keyOf(other), 'conflicting-keys', message, { task });
  } else if (place.fields && !place.fields.has('image')) {
    const message = `${quote(place.key?.text ?? '')} names no image. Add one, such as "image: my-image".`;
    report.error(keyOf(place), 'missing-image', message, { task });
  }
}

/** Also in a file without inputs, where the braces would reach the engine as they are. */
function refuseExpressions(node: SyntaxNode, text: string, report: Report, task?: string): void {
  for (const scalar of scalarsIn(node)) {
    checkText(
      scalar.text,
      { inputs: [], hasItem: false, task },
      { use: 'unread', locate: ({ source, index }) => spanWithin(scalar, source, index, text) },
      report,
    );
  }
}

function scalarsIn(written: SyntaxNode): Scalar[] {
  const node = resolve(written);
  if (node.kind === 'scalar') return [node];
  const parts = node.kind === 'list' ? node.items : entriesOf(node).map(({ value }) => value);
  return parts.flatMap(scalarsIn);
}
