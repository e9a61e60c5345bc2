import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import { workflowJsonSchema } from '../../src/workflow/json-schema';
import { noticesFor } from './notices';
import { distFolder, projectRoot } from './paths';

/** Each becomes `dist/<name>.js`. */
const nodePrograms: Record<string, string> = {
  'agent-hook': 'src/agents/session/agent-hook.js',
  'fork-server': 'src/git/fork-server-main.ts',
  'language-worker': 'src/extension/language/worker.ts',
  cli: 'src/cli/main.ts',
  mcp: 'src/mcp/server.ts',
  runner: 'src/runner/main.ts',
  worker: 'src/executor/remote/worker/main.ts',
};

/** The extension needs none of these to activate, and compiling them would take a third of that time. */
const lateLibraries: Record<string, string> = {
  'lib/jsonc-parser': 'jsonc-parser',
  'lib/tinyglobby': 'tinyglobby',
  'lib/vscode-jsonrpc': 'vscode-jsonrpc/node',
};

/** Stands in for each with getters, which load its own bundle when one of its names is first used. */
const loadOnFirstUse: esbuild.Plugin = {
  name: 'load-on-first-use',
  setup(build) {
    for (const [bundle, library] of Object.entries(lateLibraries)) {
      const filter = new RegExp(`^${library}$`);
      build.onResolve({ filter }, ({ path }) => ({ path, namespace: 'late' }));
      build.onLoad({ filter, namespace: 'late' }, async () => {
        const names = Object.keys((await import(library)) as object);
        const getters = names.map(
          (name) => `get '${name}'() { return require('./${bundle}.js')['${name}']; }`,
        );
        return { contents: `module.exports = { ${getters.join(', ')} };` };
      });
    }
    build.onResolve({ filter: /./, namespace: 'late' }, ({ path }) => ({ path, external: true }));
  },
};

/** Each module that imports `vscode` would copy its hundreds of names. This way, one does for all. */
const oneEditorApi: esbuild.Plugin = {
  name: 'one-editor-api',
  setup(build) {
    build.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === 'editor-api' ? { path, external: true } : { path, namespace: 'editor-api' },
    );
    build.onLoad({ filter: /./, namespace: 'editor-api' }, () => ({
      contents: "export * from 'vscode';",
    }));
  },
};

/** Writes everything that ships to `dist/`. */
export async function build(): Promise<void> {
  await rm(distFolder, { recursive: true, force: true });
  const sources = await Promise.all([
    bundleForNode({ ...nodePrograms, ...lateLibraries }),
    bundleForNode({ extension: 'src/extension/extension.ts' }, [oneEditorApi, loadOnFirstUse]),
    bundleWebview(),
    copyNodePty(),
  ]);
  await writeFile(join(distFolder, 'NOTICES.txt'), await noticesFor(sources.flat()));
  const schema = JSON.stringify(workflowJsonSchema(), null, 2);
  await writeFile(join(distFolder, 'workflow.schema.json'), `${schema}\n`);
}

// Each of these returns the files that it took in.

async function bundleForNode(
  entryPoints: Record<string, string>,
  plugins: esbuild.Plugin[] = [],
): Promise<string[]> {
  const { metafile } = await esbuild.build({
    absWorkingDir: projectRoot,
    entryPoints,
    outdir: distFolder,
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['node-pty'],
    loader: { '.md': 'text' },
    plugins,
    // Its default entry is a UMD build, which cannot be bundled.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    define: {
      // The bundles are CommonJS, and packages hand this to `createRequire`, which takes a path too.
      'import.meta.url': '__filename',
      // zod looks for it, which the extension host logs as an error.
      navigator: 'undefined',
    },
    minifySyntax: true,
    minifyWhitespace: true,
    sourcemap: true,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

async function bundleWebview(): Promise<string[]> {
  const forBrowser = { absWorkingDir: projectRoot, bundle: true, minify: true, target: 'es2022' };
  const worker = await esbuild.build({
    ...forBrowser,
    entryPoints: ['webview/canvas/layout/worker.ts'],
    write: false,
    metafile: true,
  });
  const page = await esbuild.build({
    ...forBrowser,
    metafile: true,
    entryPoints: {
      main: 'webview/main.tsx',
      timeline: 'webview/timeline/main.tsx',
      candidates: 'webview/candidates/main.tsx',
    },
    outdir: join(distFolder, 'webview'),
    loader: { '.ttf': 'file' },
    define: { LAYOUT_WORKER: JSON.stringify(worker.outputFiles.map(({ text }) => text).join('')) },
  });
  return Object.keys({ ...worker.metafile.inputs, ...page.metafile.inputs });
}

/** node-pty is native, so it travels beside the bundles with every platform's prebuild. */
async function copyNodePty(): Promise<string[]> {
  for (const part of ['package.json', 'LICENSE', 'lib', 'prebuilds']) {
    const path = join('node_modules', 'node-pty', part);
    await cp(join(projectRoot, path), join(distFolder, path), {
      recursive: true,
      filter: (file) => !/\.(pdb|map|test\.js)$/.test(file),
    });
  }
  return ['node_modules/node-pty/package.json'];
}
