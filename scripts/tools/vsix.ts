import { createVSIX } from '@vscode/vsce';
import { projectRoot } from './paths';

/** Packs what is already built. Without `file`, writes `plait-<version>.vsix` to the project root. */
export async function writeVsix(file?: string): Promise<void> {
  await createVSIX({
    cwd: projectRoot,
    packagePath: file,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}
