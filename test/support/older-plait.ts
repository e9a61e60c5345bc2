import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { distFolder } from '../../scripts/tools/paths';
import { VERSION } from '../../src/common/version';
import type { Project } from './project';

export const OLDER_VERSION = '0.0.1';

/** Starts the runner of an earlier version, then removes that version's folder, as an update does. */
export function startOlderRunner(project: Project, ...args: string[]) {
  const older = project.at(join(project.root, 'older'));
  cpSync(distFolder, older.path, { recursive: true, filter: (file) => !file.endsWith('.map') });
  for (const file of ['cli.js', 'runner.js']) {
    older.write({ [file]: older.read(file).replaceAll(`"${VERSION}"`, `"${OLDER_VERSION}"`) });
  }
  const options = { cwd: project.path, env: project.env };
  execFileSync(process.execPath, [join(older.path, 'cli.js'), ...args], options);
  rmSync(older.path, { recursive: true });
}
