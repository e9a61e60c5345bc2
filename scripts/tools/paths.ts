import { join } from 'node:path';

export const projectRoot = join(__dirname, '..', '..');
export const distFolder = join(projectRoot, 'dist');
export const packageInstaller = join(projectRoot, 'scripts', 'install-packages.mjs');
