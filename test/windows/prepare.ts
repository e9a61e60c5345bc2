import { cpSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import type { TestProject } from 'vitest/node';
import { distFolder } from '../../scripts/tools/paths';
import { startWine, stopWine, type Wine } from '../../scripts/tools/wine';

declare module 'vitest' {
  interface ProvidedContext {
    wine: Wine;
  }
}

/** Puts Node into `C:\nodejs`, and the built product with the tests' own programs into `C:\plait`. */
export default async function prepare(project: TestProject) {
  const wine = await startWine();
  try {
    cpSync(wine.node, join(wine.drive, 'nodejs', 'node.exe'));
    cpSync(distFolder, join(wine.drive, 'plait'), { recursive: true });
    await esbuild.build({
      entryPoints: ['main', 'git-bridge'].map((it) => join(import.meta.dirname, 'inside', it)),
      outdir: join(wine.drive, 'plait'),
      bundle: true,
      platform: 'node',
      external: ['node-pty'],
    });
  } catch (error) {
    stopWine(wine);
    throw error;
  }
  project.provide('wine', wine);
  return () => stopWine(wine);
}
