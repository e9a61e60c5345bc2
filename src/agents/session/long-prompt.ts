import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Linux allows 128 KiB per argument. Windows allows 32 K characters in all, after quoting. */
export function longestPrompt(platform: NodeJS.Platform): number {
  return platform === 'win32' ? 12_000 : 120_000;
}

/** Leaves a prompt that fits a command line as it is. Any other becomes a pointer to a file. */
export async function fitPrompt(
  prompt: string | null,
  folder: string,
): Promise<{ prompt: string | null; promptFolder: string | null }> {
  const promptFolder = join(folder, 'prompts');
  if (
    prompt === null ||
    (Buffer.byteLength(prompt) <= longestPrompt(process.platform) && !prompt.includes('\0'))
  ) {
    // A session that was cut short may have yet to read an earlier message.
    return { prompt, promptFolder: existsSync(promptFolder) ? promptFolder : null };
  }
  await mkdir(promptFolder, { recursive: true });
  const file = join(await mkdtemp(join(promptFolder, 'message-')), 'message.md');
  await writeFile(file, prompt);
  return {
    prompt: `My message is in this file. Read all of it, in parts if need be, and do what it says:\n${file}`,
    promptFolder,
  };
}
