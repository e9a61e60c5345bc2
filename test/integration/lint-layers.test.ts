import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../scripts/tools/paths';
import { useGitRepository } from '../support/git-repository';

const REFUSED = {
  'src/engine/a.ts': "import '../git/refs';",
  'src/engine/b.ts': "void import('../runner/log');",
  'src/cli/c.ts': "import type { Ref } from '../git/refs';",
  'webview/d.ts': "import '../src/git/inspect';",
  'src/protocol/e.ts': "export type { Task } from '../workflow/model';",
  'src/protocol/f.ts': "export * from '../workflow/model';",
  'src/protocol/g.ts': "import { LIMIT } from '../workflow/model'; export { LIMIT };",
};
const ALLOWED = {
  'src/cli/h.ts': "import '../git/inspect'; import '../common/problem';",
  'src/extension/tree/i.ts': "export * from '../board/rows';",
};

test('the linter refuses forbidden imports, and re-exports across layers', () => {
  const folder = useGitRepository(null);
  const rules = { 'layers/imports': 'error', 'layers/no-re-export': 'error' };
  const plugin = './scripts/lint-layers.mjs';
  folder.write({
    ...REFUSED,
    ...ALLOWED,
    [plugin]: readFileSync(join(projectRoot, plugin)),
    '.oxlintrc.json': JSON.stringify({ jsPlugins: [plugin], rules }),
  });

  const oxlint = join(projectRoot, 'node_modules/oxlint/bin/oxlint');
  const args = [oxlint, '--format=unix', 'src', 'webview'];
  const { stdout } = spawnSync(process.execPath, args, { cwd: folder.path, encoding: 'utf8' });

  const named = stdout.match(/^[^:\n]+(?=:.*\/layers\()/gm);
  expect(named?.sort()).toEqual(Object.keys(REFUSED).sort());
});
