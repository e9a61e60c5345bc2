import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import manifest from '../../../package.json';
import { CATALOGUE, NATIVE_AGENTS } from '../../../src/agents/catalogue';
import type { AgentDescriptor, NativeDescriptor } from '../../../src/agents/descriptor';
import { driverOf } from '../../../src/agents/registry';

test.each<NativeDescriptor>(NATIVE_AGENTS)('$id has a driver in its folder', async (agent) => {
  expect((await driverOf(agent)).descriptor).toBe(agent);
});

describe.each<AgentDescriptor>(CATALOGUE)('$id', (agent) => {
  test('takes every mode that it offers, and its editing mode is no full access', () => {
    const { choices, words, editing } = agent.modes;
    const offered = [...Object.keys(choices), ...words];
    expect(offered.filter((mode) => agent.modes.problem(mode))).toEqual([]);
    expect([null, ...Object.keys(choices)]).toContain(editing);
    expect(agent.modes.isFullAccess(editing ?? '')).toBe(false);
  });
});

test("the manifest's settings agree with the catalogue", () => {
  const settings = manifest.contributes.configuration.properties;
  expect(settings['plait.defaultAgent']).toMatchObject({
    enum: ['auto', ...CATALOGUE.map(({ id }) => id)],
    enumItemLabels: ['Automatic', ...CATALOGUE.map(({ label }) => label)],
  });
  const paths = CATALOGUE.map(({ id }) => `plait.${id}.path`);
  expect(Object.keys(settings).filter((key) => key.endsWith('.path'))).toEqual(paths);
  expect(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations).toEqual(
    expect.arrayContaining(paths),
  );
});

test('what the editor imports takes in every descriptor and no driver', async () => {
  const { metafile } = await esbuild.build({
    entryPoints: ['src/workflow/model.ts', 'src/agents/locate.ts', 'src/agents/mcp-setup.ts'],
    outdir: 'unused',
    bundle: true,
    packages: 'external',
    write: false,
    metafile: true,
  });
  const inFolders = Object.keys(metafile.inputs).filter((file) => /^src\/agents\/.*\//.test(file));
  expect(inFolders.sort()).toEqual(
    NATIVE_AGENTS.map(({ id }) => `src/agents/${id}/descriptor.ts`).sort(),
  );
});

describe('one more descriptor in the catalogue', () => {
  const robot: NativeDescriptor = {
    id: 'robot',
    label: 'Robot',
    shortLabel: 'Robot',
    icon: 'robot',
    executable: 'robot-cli',
    installFolders: ['.robot/bin'],
    versions: { minimum: '1.0.0', tested: '1.0.0', updateRemedy: 'Update it.' },
    takes: ['mode', 'model', 'effort'],
    reports: 'tokens',
    installRemedy: 'Install it.',
    loginRemedy: 'Log in.',
    sessionVariables: /^ROBOT_/,
    modes: {
      choices: { tidyUp: 'Edits files.', wild: 'Does anything.' },
      words: ['tidyUp', 'wild'],
      editing: 'tidyUp',
      problem: (mode) => (/^(tidyUp|wild)$/.test(mode) ? null : `Robot has no mode ${mode}.`),
      isFullAccess: (mode) => mode === 'wild',
    },
    efforts: ['lazy', 'keen'],
    mcp: { scope: [], overwrites: true, sessionArguments: ({ prompt }) => ['--say', prompt] },
  };
  const CATALOGUE_FILE = '../../../src/agents/catalogue';

  beforeAll(() => {
    vi.resetModules();
    vi.doMock(CATALOGUE_FILE, () => ({
      NATIVE_AGENTS: [...NATIVE_AGENTS, robot],
      CATALOGUE: [...CATALOGUE, robot],
    }));
    return () => {
      vi.doUnmock(CATALOGUE_FILE);
      vi.resetModules();
    };
  });

  test('is validated by its own rules', async () => {
    const { parseWorkflow } = await import('../../../src/workflow/parse');
    const parse = (fields: string) => parseWorkflow(`tasks: [{ id: a, prompt: x, ${fields} }]`);
    expect(parse('agent: Robot, mode: tidyUp')).toMatchObject({
      diagnostics: [],
      workflow: { tasks: [{ agent: 'robot', mode: 'tidyUp' }] },
    });
    expect(parse('agent: robot, mode: yolo').diagnostics).toMatchObject([
      { code: 'invalid-mode', message: 'Robot has no mode yolo.' },
    ]);
    expect(parse('agent: robbot').diagnostics).toMatchObject([{ fix: { replaceWith: 'robot' } }]);
  });

  test('is offered, with its own modes and efforts', async () => {
    const { completionsAt } = await import('../../../src/workflow/assist/completion');
    const offered = (fields: string) => {
      const text = `tasks:\n  - id: a\n    ${fields}`;
      return completionsAt(text, text.length, false).map(({ label, detail }) => [label, detail]);
    };
    expect(offered('agent: ')).toContainEqual(['robot', 'Robot.']);
    expect(offered('agent: robot\n    mode: ')).toEqual(Object.entries(robot.modes.choices));
    expect(offered('agent: robot\n    effort: ').map(([label]) => label)).toEqual(robot.efforts);
    expect(offered('mode: ')).toContainEqual(['wild', 'With robot: Does anything.']);
  });

  test('is found in its install folder or by its variable, and gets an example', async () => {
    const { locateAgent } = await import('../../../src/agents/locate');
    const { callerFromEnvironment } = await import('../../../src/project/caller');
    const { exampleFor } = await import('../../../src/workflow/templates');
    const home = await mkdtemp(join(tmpdir(), 'plait-catalogue-'));
    onTestFinished(() => rm(home, { recursive: true }));
    const executable = join(home, '.robot/bin/robot-cli');
    await mkdir(join(home, '.robot/bin'), { recursive: true });
    await writeFile(executable, '', { mode: 0o755 });
    const env = { PLAIT_ROBOT_PATH: executable, PLAIT_DEFAULT_AGENT: 'robot' };

    const { defaultAgent, executables } = callerFromEnvironment(home, env);
    expect(executables).toMatchObject({ robot: executable });
    expect(await locateAgent(robot, { HOME: home })).toMatchObject({ executable });
    expect(exampleFor(defaultAgent!)).toContain('agent: robot\n  mode: tidyUp\n');
  });
});
