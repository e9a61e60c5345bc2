import { quickFixesFor } from '../../../src/workflow/assist/quick-fix';
import { applySplices } from '../../../src/workflow/edits/splices';
import { parseWorkflow } from '../../../src/workflow/parse';

/** Every fix that a text is offered, with the text that it gives. */
export async function fixesOf(text: string, diagnostics = parseWorkflow(text).diagnostics) {
  const before = { ...parseWorkflow(text), text, json: /^(\{\s*"|\/\/)/.test(text) };
  const lists = await Promise.all(
    diagnostics.map(async (diagnostic) => {
      const fixes = await quickFixesFor(diagnostic, before, (fixed) =>
        Promise.resolve(parseWorkflow(fixed)),
      );
      return fixes.map((fix) => ({ ...fix, diagnostic, fixed: applySplices(text, fix.splices) }));
    }),
  );
  return lists.flat();
}
