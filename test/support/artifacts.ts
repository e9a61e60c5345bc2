import { join } from 'node:path';
import { projectRoot } from '../../scripts/tools/paths';

/** Screenshots and the extension under test. */
export const artifactsFolder = join(projectRoot, 'test', 'artifacts');
export const vsixUnderTest = join(artifactsFolder, 'plait.vsix');
/** A profile in which it is installed. Each window gets a copy of the extensions. */
export const installedProfile = join(artifactsFolder, 'profile');
