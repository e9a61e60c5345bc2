import { lstat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { errorCode } from '../common/problem';
import { NO_SETTINGS, parseSettings, type ProjectSettings } from '../workflow/codedag-settings';
import { readText } from './files';

/** The team's, and then this machine's, which override them. */
const FILES = ['.codedag/settings.jsonc', '.codedag/local/settings.local.jsonc'];
const MAX_BYTES = 1024 * 1024;

/** The settings that apply to a workflow file. Only one in `.codedag/dags/` has any. */
export async function loadSettingsFor(workflowFile: string): Promise<ProjectSettings> {
  const at = workflowFile.replaceAll(sep, '/').lastIndexOf('/.codedag/dags/');
  if (at < 0) return NO_SETTINGS;
  const files = await Promise.all(
    FILES.map(async (name) => {
      const file = join(workflowFile.slice(0, at + 1), name);
      if (await isAbsent(file)) return [];
      const message = `${name} is larger than 1 MiB. Keep only the settings in it.`;
      return [{ name, ...(await readText(file, name, { bytes: MAX_BYTES, message })) }];
    }),
  );
  return parseSettings(files.flat());
}

/** A broken link or a locked folder is not absent: it may hide a review gate. */
function isAbsent(file: string): Promise<boolean> {
  return lstat(file).then(
    () => false,
    (error: unknown) => errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR',
  );
}
