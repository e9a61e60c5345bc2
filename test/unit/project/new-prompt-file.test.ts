import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  createPromptFile,
  promptFileProblem,
  suggestPromptFile,
} from '../../../src/project/new-prompt-file';
import { promptHomeOf, readPromptFile } from '../../../src/project/prompt-files';
import { useGitRepository } from '../../support/git-repository';

function scratchHome() {
  const repository = useGitRepository(null);
  repository.write({ 'checkout/flows/prompts/plan.md': 'Mine.' });
  const checkout = join(repository.path, 'checkout');
  mkdirSync(join(repository.path, 'elsewhere'));
  symlinkSync(join(repository.path, 'elsewhere'), join(checkout, 'flows/link'));
  return promptHomeOf({ workflowFile: join(checkout, 'flows/w.yaml'), checkout });
}

test('a new prompt file gets a free name, and reads back as the very prompt', async () => {
  const home = scratchHome();
  const typed = suggestPromptFile('plan', home);
  expect(typed).toBe('prompts/plan-2.md');
  await createPromptFile(typed, 'One.\n  Two.', home);
  expect(await readPromptFile(typed, home)).toEqual({ text: 'One.\n  Two.' });
  expect(promptFileProblem(suggestPromptFile('../a: b', home), home)).toBeNull();
  expect(promptFileProblem('../docs/new/plan.md', home)).toBeNull();
});

test('it is never written over a file, outside the checkout, or as a workflow', async () => {
  const home = scratchHome();
  const refused = {
    'prompts/plan.md': 'exists already',
    prompts: 'exists already',
    'prompts/plan.md/a.md': 'Choose another name',
    '../../a.md': 'must be inside',
    'link/a.md': 'must be inside',
    '../.git/a.md': 'not in .git',
    [join(home.folder, 'a.md')]: 'relative to the workflow file',
    'a.yaml': 'look like a workflow',
    'new/': 'Name a file',
    '': 'Name a file',
  };
  for (const [typed, why] of Object.entries(refused)) {
    await expect(createPromptFile(typed, 'New.', home), typed).rejects.toMatchObject({
      remedy: expect.stringContaining(why) as string,
    });
  }
  expect(readFileSync(join(home.folder, 'prompts/plan.md'), 'utf8')).toBe('Mine.');
});
