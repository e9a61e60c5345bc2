import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { taskCommand } from '../../../src/common/shell-quoting';

const isComment = (line: string) => /^\s*(\/\/|\/?\*)/.test(line);
const lines = globSync('src/**/*.ts', { cwd: projectRoot, absolute: true })
  .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
  .filter((line) => !isComment(line));

test('no message names a command without the arguments that it needs', () => {
  const program = ['program', 'board-program']
    .map((name) => readFileSync(join(projectRoot, `src/cli/${name}.ts`), 'utf8'))
    .join('\n');
  const needy = [...program.matchAll(/'([a-z]+) <\w+>/g)].map(([, verb]) => verb);
  expect(needy).toEqual(expect.arrayContaining(['run', 'logs', 'create']));

  const bare = new RegExp(`\`plait (board (?!run))?(${needy.join('|')})( --[a-z-]+)*\\\\?\``);
  const withPlaceholder = /`(plait|git) [^`]*<[a-z]+>/;
  const faulty = lines.filter((line) => bare.test(line) || withPlaceholder.test(line));
  // These are for an agent, or mark text; none is a remedy.
  const others = /plait:start|git (show|cat-file) .*<path>/;
  expect(faulty.filter((line) => !others.test(line))).toEqual([]);
});

test.each([
  ['api', ['revise', "my team's/flow", 'api', '-m', '$(date)']],
  ['-x y', ['revise', '-m', '$(date)', '--', "my team's/flow", '-x y']],
])('a shell takes the command for the task %s as it is meant', (id, expected) => {
  const command = taskCommand('revise', "my team's/flow", id, '-m', '$(date)').slice(1, -1);
  const script = `plait() { printf '%s\\n' "$@"; }; ${command}`;
  expect(execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trimEnd().split('\n')).toEqual(
    expected,
  );
});
