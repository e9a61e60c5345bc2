import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { say, shell, shellNeedingApproval, writeFile, type Reply } from '../tools/replies';
import type { ModelRequest } from '../tools/scripted-agents';

/** The files of the sample repository, by path. */
export function sampleFiles(): Record<string, string> {
  const cwd = join(__dirname, 'repository');
  const paths = globSync('**', { cwd, dot: true });
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(cwd, path), 'utf8')]));
}

const DESIGN = `# Search

- \`search.mjs\` exports \`search(ingredient)\`: the names of the recipes that use it.
- \`node cli.mjs <ingredient>\` prints those names, one on each line.
`;

const LIBRARY = `import { readFileSync } from 'node:fs';

const recipes = JSON.parse(readFileSync(new URL('recipes.json', import.meta.url)));

export function search(ingredient) {
  return recipes.filter((each) => each.ingredients.includes(ingredient)).map((each) => each.name);
}
`;

const TEST = `import assert from 'node:assert';
import test from 'node:test';
import { search } from './search.mjs';

test('finds by ingredient', () => assert.deepEqual(search('leek'), ['Leek soup']));
`;

const CLI = `import { search } from './search.mjs';

console.log(search(process.argv[2]).join('\\n'));
`;

const GUIDE = `# What can I cook?

Name an ingredient:

    $ node cli.mjs potato
    Leek soup
    Tortilla
`;

/** Each task's replies, under words of its prompt. */
const SESSIONS: Record<string, Reply[]> = {
  'Design a function': [
    writeFile('docs/search.md', DESIGN),
    say('The design is in docs/search.md. (Scripted reply.)'),
  ],
  'Implement the function': [
    writeFile('search.mjs', LIBRARY),
    writeFile('search.test.mjs', TEST),
    shellNeedingApproval('node --test'),
    say('I wrote search.mjs and its test. (Scripted reply.)'),
  ],
  'Implement the command line': [
    shell('ls . docs'),
    writeFile('cli.mjs', CLI),
    say('The command line is in cli.mjs. (Scripted reply.)'),
  ],
  'Explain to a cook': [
    shell('node cli.mjs potato'),
    writeFile('docs/guide.md', GUIDE),
    say('The guide is in docs/guide.md. (Scripted reply.)'),
  ],
};

/** What the sample's scripted model does next. */
export function sampleReply({ prompt, turn }: ModelRequest): Reply {
  const replies = Object.entries(SESSIONS).find(([words]) => prompt.includes(words))?.[1];
  return (
    replies?.[turn] ??
    say('This model is scripted and has no reply to that. `npm start -- --live` uses your own.')
  );
}
