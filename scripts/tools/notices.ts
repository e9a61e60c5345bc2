import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { projectRoot } from './paths';

const manifestSchema = z.object({ name: z.string(), version: z.string(), license: z.string() });
const PACKAGE_FOLDER = /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//;

/** The licences of the packages that these files, relative to the project, belong to. */
export async function noticesFor(files: string[]): Promise<string> {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[1] ?? []));
  const notices = await Promise.all([...folders].map((it) => noticeOf(join(projectRoot, it))));
  const heading = 'Plait includes the following packages.';
  return `${[heading, ...new Set(notices.sort())].join(`\n\n${'-'.repeat(80)}\n`)}\n`;
}

async function noticeOf(folder: string): Promise<string> {
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  const { name, version, license } = manifestSchema.parse(JSON.parse(await read('package.json')));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = await Promise.all(files.map(read));
  return [`${name} ${version} (${license})`, ...texts.map((text) => text.trim())].join('\n\n');
}
