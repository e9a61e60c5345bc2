import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { commandsOf, variablesOf } from '../workflow/commands';
import { located, type Prompt } from '../workflow/hand-offs';
import { JOINS } from '../workflow/mentions';
import type { WrittenWorkflow } from '../workflow/parse';
import type { Report } from '../workflow/report';
import { quote } from '../workflow/spelling';
import { pathInside } from './files';

const RELATIVE = 'Write the path relative to the top of the repository.';
const ADVICE = {
  prompt: `The agent may work there instead of in its worktree, and that work would be in no result. ${RELATIVE}`,
  run: `The command would use your files instead of those in its worktree. ${RELATIVE}`,
  check: `The check would use your files instead of the task's. ${RELATIVE}`,
  env: `Programs that follow it would use your files instead of the task's. ${RELATIVE}`,
  setup:
    'That is fine if setup only copies from there: write $PLAIT_REPO to say so. It must not write there, or link to your sources.',
};

const HOMES = ['~', '$HOME', '${HOME}'];
/** Not in the middle of a longer path or of a web address. A compiler's `-I/path` counts. */
const START = String.raw`(?:(?<!${JOINS}|[.~/\\})*-])|(?<=file://|\s-[A-Za-z]))`;
const END = String.raw`(?![.+@~-]?${JOINS})`;
const ABSOLUTE_PATH = new RegExp(
  String.raw`${START}(~|\$HOME|\$\{HOME\})?((?:/(?:[.-]?${JOINS}){1,255}){1,30})`,
  'gu',
);
const MOST_LOOK_UPS = 500;

const homeFolder = (): string => process.env.HOME ?? homedir();

type Found = Parameters<Prompt['locate']>[0];

/** Warns of texts that would lead a task out of its worktree and into the user's checkout. */
export async function warnOfCheckoutPaths(
  checkouts: string[],
  { written, prompts }: { written: WrittenWorkflow; prompts: Prompt[] },
  report: Report,
): Promise<void> {
  const { reading, tasks, text: source } = written;
  const groups = [{ id: undefined, reading: reading.fields?.get('defaults') }, ...tasks];
  const texts = [
    ...prompts.map((prompt) => ({ ...prompt, kind: 'prompt' as const })),
    ...commandsOf(reading, tasks).map(({ node, ...rest }) => ({
      ...rest,
      ...located(node, source),
    })),
    ...groups.flatMap(({ id: task, reading: group }) =>
      variablesOf(group).map(({ node }) => ({
        task,
        kind: 'env' as const,
        ...located(node, source),
      })),
    ),
  ];
  const find = await finderOf(checkouts);
  const answers = new Map<string, Found | null>();
  for (const text of texts) {
    if (!answers.has(text.text)) answers.set(text.text, await find(text.text));
    const found = answers.get(text.text);
    if (!found) continue;
    const message = `${quote(found.typed)} leads into your checkout. ${ADVICE[text.kind]}`;
    report.warn(text.locate(found), 'checkout-path', message, { task: text.task });
  }
}

async function finderOf(checkouts: string[]): Promise<(text: string) => Promise<Found | null>> {
  const reals = new Map<string, string | null>();
  const realOf = async (path: string): Promise<string | null> => {
    if (!reals.has(path) && reals.size < MOST_LOOK_UPS)
      reals.set(path, await realpath(path).catch(() => null));
    return reals.get(path) ?? null;
  };
  const withReals = async (paths: string[]): Promise<string[]> =>
    [...paths, ...(await Promise.all(paths.map(realOf)))].filter((path) => path !== null);

  const all = await withReals(checkouts.map((path) => resolve(path)));
  const folders = all.filter((path) => dirname(path) !== path);
  if (folders.length === 0) return () => Promise.resolve(null);
  const spelled = spellingsOf(folders, await withReals([homeFolder()]));

  return async (text) => {
    const match = spelled.exec(text);
    if (match) return { typed: match[0], index: match.index };
    // Any other path may get there through a link.
    const seen = new Set<string>();
    for (const { 0: path, 1: home = '', 2: rest = '', index } of text.matchAll(ABSOLUTE_PATH)) {
      if (seen.has(path)) continue;
      seen.add(path);
      let typed = '';
      for (const name of rest.split('/').slice(1)) {
        typed += `/${name}`;
        const real = await realOf(join(home && homeFolder(), typed));
        if (real === null) break;
        if (folders.some((folder) => pathInside(folder, real) !== null))
          return { typed: home + typed, index };
      }
    }
    return null;
  };
}

/** Matches the folders as they are, and from the home folder. Unlike a word, these may hold spaces. */
function spellingsOf(folders: string[], homes: string[]): RegExp {
  const fromHome = homes
    .flatMap((home) => folders.flatMap((folder) => pathInside(home, folder) || []))
    .flatMap((path) => HOMES.map((home) => `${home}${sep}${path}`));
  const patterns = [...folders, ...fromHome].map((path) =>
    path
      .split(sep)
      .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\\\? '))
      .join(String.raw`[/\\]`),
  );
  return new RegExp(`${START}(?:${patterns.join('|')})${END}`, pathFlags(process.platform));
}

/** The usual file systems of macOS and Windows disregard letter case. */
export function pathFlags(platform: NodeJS.Platform): string {
  return platform === 'linux' ? 'u' : 'iu';
}
