import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { installProgram } from '../../../scripts/tools/test-programs';
import { note, stateOf, taskIn, useProject, type Project } from '../../support/project';

function program(project: Project, name: string, words: string) {
  project.write({ [name]: `#!/bin/sh\necho ${words}\n` });
  chmodSync(join(project.path, name), 0o755);
}

function link(target: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** Shell that notes the variables, with `W` for the folder that it runs in. */
const noteVariables = (...names: string[]) =>
  `printf '%s\\n' ${names.map((it) => `"${it}=$${it}"`).join(' ')} | sed "s|$PWD|W|g" >> "$NOTES/notes"`;

describe('variables', () => {
  test('those that name sources lead into the worktree, and all others stay', async () => {
    const files = { 'src/a.rb': '', Gemfile: '', 'keys/.gitkeep': '', '.gitignore': '*.key\n' };
    const project = useProject(undefined, files, 'my project, 2');
    const [at, linked] = [project.path, join(project.root, 'link')];
    link(at, linked);
    project.write({ 'keys/a.key': '', 'b.key': '', 'target/classes/A': '', '.cargo-out/a': '' });
    project.write({ 'local/lib/A.pm': '' });
    const cases = {
      RUBYLIB: [`/usr/lib:${at}/src:lib`, '/usr/lib:W/src:lib'],
      PYTHONPATH: [`${linked}/src`, 'W/src'],
      PERL5LIB: [`${at}/local/lib`, `W/local/lib:${at}/local/lib`],
      CLASSPATH: [`${at}/target/classes`, 'W/target/classes'],
      GOPATH: [`/opt/go:${at}:/go`, '/opt/go:W:/go'],
      BUNDLE_GEMFILE: [`${at}/Gemfile`, 'W/Gemfile'],
      CARGO_TARGET_DIR: [`${at}/.cargo-out`, 'W/.cargo-out'],
      INIT_CWD: [`${at}/`, 'W/'],
      REPORT: [`${at}/report.xml`, 'W/report.xml'],
      RUBYOPT: [`-I${linked}/src -r "${at}/src/a.rb" -w`, '-IW/src -r "W/src/a.rb" -w'],
      LOADER: [`--import=${pathToFileURL(at).href}/src/a.rb`, '--import=file://W/src/a.rb'],
      DIRENV_DIR: [`-${at}`, ''],
      KEY: [`${at}/b.key`, `${at}/b.key`],
      KEYS: [`${at}/keys`, `${at}/keys`],
      NEIGHBOUR: [`${at}-old/src`, `${at}-old/src`],
      OWN: [`${at}/Gemfile`, `${at}/src`],
      PLAIT_REPO: ['', at],
    };
    for (const [name, [value]] of Object.entries(cases)) project.env[name] = value!;
    const tasks = [
      { id: 'a', env: { OWN: `${at}/src` }, run: noteVariables(...Object.keys(cases)) },
    ];
    project.workflow({ tasks });
    await project.run();
    expect(project.notes()).toEqual(Object.entries(cases).map(([name, it]) => `${name}=${it[1]}`));

    project.newNotes();
    project.workflow({ executionMode: 'shared-workspace', tasks });
    await project.run(0, '--fresh');
    expect(project.notes()).toContain(`PYTHONPATH=${linked}/src`);
  });

  test('a task runs its own programs and packages, and still the tools that are installed', async () => {
    const project = useProject(undefined, { '.gitignore': 'node_modules\nbin/tool\nlinks\n' });
    const [at, global] = [project.path, join(project.root, 'global')];
    for (const name of ['bin/own', 'bin/gone', 'cli/main', 'cli/gone'])
      program(project, name, 'old');
    project.commit({ 'lib/index.js': 'console.log("old")', 'hook.js': 'console.log("old")' });
    program(project, 'bin/tool', 'tool');
    program(project, 'node_modules/lint/main', 'lint');
    link('../lint/main', join(at, 'node_modules/.bin/lint'));
    link('../../cli/main', join(at, 'node_modules/.bin/member'));
    link(join(at, 'cli/main'), join(global, 'bin/linked'));
    link(join(at, 'cli/gone'), join(global, 'bin/linked-gone'));
    link(join(at, 'lib'), join(global, 'modules/@my/lib'));
    link(join(at, 'cli'), join(at, 'links/cli'));
    Object.assign(project.env, {
      // With a space in both, the worktrees have one too.
      HOME: join(project.root, 'my home'),
      PLAIT_HOME: join(project.root, 'Application Support'),
      PATH: `${at}/bin:${at}/node_modules/.bin:${global}/bin:${project.env.PATH}`,
      NODE_PATH: `${global}/modules`,
      NODE_OPTIONS: `--require ${at}/hook.js`,
    });
    const uses = `own; member; linked; links/cli/main; '${process.execPath}' -e 'require("@my/lib")'
      tool; lint; gone || echo gone; linked-gone || echo gone`;
    const run =
      'perl -pi -e s/old/new/ bin/own cli/main lib/index.js hook.js; rm bin/gone cli/gone';
    const tasks = [{ id: 'a', run, check: `(${uses}) > "$NOTES/notes"` }];
    project.workflow({ workspace: { copy: ['links'] }, tasks });
    await project.run();
    expect(project.notes().join(' ')).toBe('new new new new new new tool lint gone gone');
  });

  test('a checkout that is the home folder and holds the worktrees keeps its tools', async () => {
    const tasks = [{ id: 'a', run: `${noteVariables('HOME', 'CACHE')}; tool >> "$NOTES/notes"` }];
    const project = useProject({ tasks }, { '.profile': '' }, 'me');
    program(project, 'build/bin/tool', 'tool');
    Object.assign(project.env, {
      HOME: project.path,
      PLAIT_HOME: join(project.path, 'data'),
      CACHE: join(project.path, 'cache'),
      PATH: `${project.path}/build/bin:${project.env.PATH}`,
    });
    await project.run();
    expect(project.notes()).toEqual([
      `HOME=${project.path}`,
      `CACHE=${project.path}/cache`,
      'tool',
    ]);
  });
});

describe('Python', () => {
  const python = join(installProgram('python3'), 'python3');
  const BREAKS = {
    id: 'a',
    run: `${note()}; echo 'raise SystemExit(1)' > src/app.py`,
    check: `cd / && python3 -B -c 'import app'`,
  };

  function pythonProject(venvAt: (project: Project) => string) {
    const project = useProject({ tasks: [BREAKS] }, { 'src/app.py': '', '.gitignore': '.venv\n' });
    const venv = venvAt(project);
    execFileSync(python, ['-m', 'venv', '--without-pip', venv]);
    const site = join(venv, 'lib', readdirSync(join(venv, 'lib'))[0]!, 'site-packages');
    const activate = () => (project.env.PATH = `${venv}/bin:${project.env.PATH}`);
    return { project, venv, site: project.at(site), activate };
  }

  test('each kind of editable install is refused, and PYTHONPATH is a way to run', async () => {
    const { project, site, activate } = pythonProject(({ root }) => join(root, 'venv'));
    activate();
    const source = join(project.path, 'src');
    const origin = { url: pathToFileURL(project.path).href, dir_info: { editable: true } };
    const record = { 'app-1.dist-info/direct_url.json': JSON.stringify(origin) };
    const installs = [
      { '__editable___app_finder.py': `MAPPING: dict[str, str] = {'app': '${source}/app'}\n` },
      { 'app.egg-link': `${source}\n../` },
      { 'app.pth': `import sys; sys.path.insert(0, "${source}")\n` },
      record,
    ];
    for (const files of installs) {
      site.write(files);
      const name = Object.keys(files)[0]!.split('/')[0]!;
      expect((await project.refusal(1, 'run', 'flow')).message).toContain(name);
      site.write({ [name]: null });
    }
    site.write({ ...record, '__editable__.app-1.pth': `${source}\n` });
    expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
      code: 'editable-install',
      remedy: expect.stringContaining('defaults: { env: { PYTHONPATH: "src" } }'),
    });
    expect(project.notes()).toEqual([]);

    const tasks = [BREAKS, { ...BREAKS, id: 'b', run: 'echo "# fine" > src/app.py' }];
    project.workflow({ defaults: { env: { PYTHONPATH: 'src' } }, tasks });
    expect((await project.run(1)).tasks.map(stateOf)).toEqual(['failed/check-failed', 'accepted']);
  });

  test('one in the user’s site, or in a copied environment, is refused', async () => {
    const { project, site } = pythonProject(({ path }) => join(path, '.venv'));
    const install = { 'app.pth': join(project.path, 'src') };
    const options = { env: project.env, encoding: 'utf8' } as const;
    const userSite = execFileSync('python3', ['-m', 'site', '--user-site'], options).trim();
    project.at(userSite).write(install);
    expect((await project.refusal(1, 'run', 'flow')).message).toContain(userSite);
    rmSync(userSite, { recursive: true });

    site.write(install);
    project.workflow({ workspace: { copy: ['.venv'] }, tasks: [BREAKS] });
    expect((await project.refusal(1, 'run', 'flow')).remedy).toContain('workspace.copy');
  });

  test('an environment in the checkout is used, until a setup installs its worktree there', async () => {
    const { project, venv, site, activate } = pythonProject(({ path }) => join(path, '.venv'));
    activate();
    project.env.VIRTUAL_ENV = venv;
    project.write({ '.venv/src/library/library.py': '' });
    site.write({ 'library.pth': join(venv, 'src/library') });
    const tasks = [{ id: 'a', run: `python3 -B -c 'import library' && ${note()}` }];
    project.workflow({ tasks });
    await project.run();

    project.workflow({ workspace: { setup: `echo "$PWD/src" > '${site.path}/app.pth'` }, tasks });
    expect(taskIn(await project.run(1, '--fresh'), 'a')).toMatchObject({
      reason: 'workspace',
      message: expect.stringContaining('pip uninstall'),
    });
    expect(project.notes()).toEqual(['a']);
  });
});
