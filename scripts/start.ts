import { spawnSync } from 'node:child_process';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { currentEnvironment } from '../src/common/environment';
import { explain, Problem } from '../src/common/problem';
import { sampleFiles, sampleReply } from './sample/sample';
import { build } from './tools/bundles';
import { startCodeServer, type EditorOptions } from './tools/code-server';
import { downloadDesktopEditor, findDesktopEditor, runDesktopEditor } from './tools/desktop-editor';
import { editorSourcesOn } from './tools/editor-choice';
import { findMicromamba } from './tools/conda';
import { findCodeServer } from './tools/install-code-server';
import { commitAsNewRepository, writeFiles } from './tools/new-repository';
import { distFolder } from './tools/paths';
import { startScriptedAgents, type ScriptedAgents } from './tools/scripted-agents';
import { writeVsix } from './tools/vsix';

/** Slow enough to watch. */
const REPLY_MS = 1200;

const SETTINGS = {
  'workbench.startupEditor': 'readme',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'remote.autoForwardPorts': false,
  'update.mode': 'none',
};

/** Builds the extension and opens it on a new copy of the sample repository. */
async function main(): Promise<void> {
  const { live } = parseArgs({ options: { live: { type: 'boolean' } } }).values;
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'plait-')));
  const folder = join(scratch, 'recipes');
  const vsix = join(scratch, 'plait.vsix');
  await writeFiles(folder, sampleFiles());
  await build();
  await writeVsix(vsix);

  const agents = live ? null : await startSampleModel(join(scratch, 'home'), folder);
  const env = { ...(agents?.env ?? currentEnvironment()), PLAIT_HOME: join(scratch, 'data') };
  try {
    commitAsNewRepository(folder, env);
    console.log(
      live
        ? `\nLive: the sample uses your own agents and account. It is kept in ${folder}.`
        : '\nThe sample runs the real Claude Code against a scripted model on this machine.\nIt needs no account and costs nothing. `npm start -- --live` uses your own agents.',
    );
    await runEditor(folder, { profile: join(scratch, 'editor'), env, settings: SETTINGS, vsix });
  } finally {
    spawnSync(process.execPath, [join(distFolder, 'cli.js'), 'shutdown'], { cwd: folder, env });
    await agents?.close();
    if (!live) await rm(scratch, { recursive: true, force: true, maxRetries: 10 });
  }
}

function startSampleModel(home: string, folder: string): Promise<ScriptedAgents> {
  console.log('Preparing the pinned agent programs. The first time, this downloads them.');
  return startScriptedAgents({
    home,
    trusted: [folder],
    script: (request) => delay(REPLY_MS, sampleReply(request)),
  });
}

/** Resolves when the person closes the window or presses Ctrl+C. */
async function runEditor(folder: string, options: EditorOptions & { vsix: string }): Promise<void> {
  const desktop = findDesktopEditor() ?? (await downloadUnlessServable());
  const interrupted = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  if (desktop) {
    console.log('\nOpening VS Code in a profile of its own. Close its window to end.');
    await Promise.race([runDesktopEditor(desktop, folder, options), interrupted]);
    return;
  }
  const server = await startCodeServer(options);
  const url = `${server.origin}/?${new URLSearchParams({ folder }).toString()}`;
  console.log(`\nVS Code is at ${url}\nPress Ctrl+C to end.`);
  if (process.stdout.isTTY) await (await import('open')).default(url).catch(() => undefined);
  await interrupted;
  await server.close();
}

/** Null where code-server is to be used: it is at hand, or the download failed. */
async function downloadUnlessServable(): Promise<string | null> {
  const canServe = Boolean(findCodeServer() ?? findMicromamba());
  const sources = editorSourcesOn(process.platform, canServe);
  if (!sources.includes('download')) return null;
  return downloadDesktopEditor().catch((error: unknown) => {
    const cause = `VS Code could not be downloaded (${explain(error)}).`;
    if (!sources.includes('code-server'))
      throw new Problem('no-editor', cause, 'Install it, with `code` on the PATH, and try again.');
    console.log(`${cause} Using code-server.`);
    return null;
  });
}

main().catch((error: unknown) => {
  console.error(explain(error));
  process.exitCode = 1;
});
