import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { pauseAfter } from '../../../src/common/rename';

function totalPause(code: string, platform: NodeJS.Platform) {
  const error = Object.assign(new Error(code), { code });
  const pauses = Array.from({ length: 100 }, (_, failure) => pauseAfter(error, failure, platform));
  return pauses.reduce<number>((sum, pause) => sum + (pause ?? 0), 0);
}

test.for(['EPERM', 'EBUSY', 'EACCES'])('only Windows waits after %s, and not for long', (code) => {
  expect(totalPause(code, 'win32')).toBe(1910);
  expect([totalPause(code, 'linux'), totalPause(code, 'darwin')]).toEqual([0, 0]);
});

test.for(['ENOENT', 'ENOSPC', 'EXDEV'])('%s is final on Windows too', (code) => {
  expect(totalPause(code, 'win32')).toBe(0);
});

test('nothing else in the product renames a file', () => {
  const renaming = globSync('src/**/*.{ts,js}', { cwd: projectRoot }).filter((file) =>
    /\brename(Sync)?\(/.test(readFileSync(join(projectRoot, file), 'utf8')),
  );
  expect(renaming).toEqual(['src/common/rename.ts']);
});
