import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { editorSourcesOn } from '../../../scripts/tools/editor-choice';
import { projectRoot } from '../../../scripts/tools/paths';
import { systemEnvironment } from '../../../scripts/tools/system-environment';
import { leftOutOn } from '../../../scripts/tools/test-sets.mts';

const patternsOn = (platform: NodeJS.Platform) => leftOutOn(platform).flatMap(({ files }) => files);

/** The files of `npm test`, but for this one. */
function testsOn(platform: NodeJS.Platform) {
  const ignore = [...patternsOn(platform), 'test/unit/tools/systems.test.ts'];
  return globSync('test/{unit,integration}/**/*.test.ts', { cwd: projectRoot, ignore });
}

test('Linux leaves out no test, and all that the others leave out exists', () => {
  expect(leftOutOn('linux')).toEqual([]);
  for (const pattern of [...patternsOn('darwin'), ...patternsOn('win32')]) {
    const options = { cwd: projectRoot, ignore: ['**/node_modules'] };
    expect(globSync(pattern, options), pattern).not.toEqual([]);
  }
});

test.each([
  ['darwin', 'integration/runs/landing', /\/proc\/[$s]|support\/(full-disk|fork-server)|sed -i /],
  ['win32', 'unit/engine/engine', /support\/project'|symlinkSync|Sync\('sh'/],
] as const)('%s keeps %s, and no file that uses what it lacks', (platform, kept, lacking) => {
  const files = testsOn(platform);
  expect(files).toContain(`test/${kept}.test.ts`);
  expect(files.filter((it) => lacking.test(readFileSync(join(projectRoot, it), 'utf8')))).toEqual(
    [],
  );
});

test.each([
  ['linux', true, ['code-server']],
  ['linux', false, ['download', 'code-server']],
  ['darwin', true, ['download', 'code-server']],
  ['win32', true, ['download']],
] as const)(
  'on %s, with code-server at hand: %s, the editor is from %j',
  (system, has, sources) => {
    expect(editorSourcesOn(system, has)).toEqual(sources);
  },
);

test.each([
  ['linux', '/tools', { PATH: '/tools:/usr/bin:/bin', LANG: 'C.UTF-8' }],
  ['darwin', '/usr/bin', { PATH: '/usr/bin:/bin', LANG: 'en_US.UTF-8' }],
  [
    'win32',
    'C:\\tools',
    {
      PATH: 'C:\\tools;D:\\Win\\System32;D:\\Win\\System32\\WindowsPowerShell\\v1.0',
      ComSpec: 'D:\\Win\\System32\\cmd.exe',
      APPDATA: 'scratch\\AppData\\Roaming',
    },
  ],
] as const)(
  'on %s, a scripted agent has the system and nothing of the person’s',
  (system, tools, wanted) => {
    const own = { SYSTEMROOT: 'D:\\Win', APPDATA: 'mine', PATH: 'mine', ANTHROPIC_API_KEY: 'mine' };
    const env = systemEnvironment(
      system,
      { home: 'scratch', temporary: 'tmp', folders: [tools] },
      own,
    );
    expect(env).toMatchObject(wanted);
    expect(JSON.stringify(env)).not.toContain('mine');
  },
);
