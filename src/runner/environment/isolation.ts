import { basename, delimiter, join } from 'node:path';
import { overlay, type Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import { copyPatterns, filesToCopy } from '../../executor/worktree/private-paths';
import type { Repository } from '../../git/repository';
import { redirectMentions } from './mentions';
import {
  EditableInstalls,
  PYTHON_CHOICE,
  SITE_FOLDER,
  sitesOf,
  type EditableInstall,
} from './python';
import { redirectSearchPath, SEARCH_PATH } from './search-paths';
import { Sources } from './sources';

/** These name the person's own settings, logins and tools, wherever they lie. */
const PERSONAL = new RegExp(
  `^(${[
    'HOME|USERPROFILE|XDG_\\w+|SHELL|ZDOTDIR|TMPDIR|TE?MP|GNUPGHOME|GIT_CONFIG_(GLOBAL|SYSTEM)',
    'PLAIT_\\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|VIRTUAL_ENV|CONDA_PREFIX|PWD|OLDPWD|_',
  ].join('|')})$`,
  'i',
);
/** These name where the project is built or installed, whatever that folder is called. */
const OUTPUT = /^(CARGO_(BUILD_)?TARGET_DIR|UV_PROJECT_ENVIRONMENT|MIX_BUILD_(PATH|ROOT))$/;
/** With these, direnv's hook in a task's shell would undo or reload the checkout's variables. */
const DIRENV_STATE = /^DIRENV_(DIR|FILE|DIFF|WATCHES)$/;

const OWN_ENVIRONMENT =
  'Give each task an environment of its own, with a `workspace.setup` such as ' +
  '`python3 -m venv .venv && .venv/bin/pip install -e .` and commands that use `.venv/bin/python`.';

/** Keeps what a task in a worktree inherits from leading it into the sources of another checkout. */
export class Isolation {
  readonly #repository: Repository;
  readonly #sources: Sources;
  readonly #inherited: Environment;
  readonly #redirects = new Map<string, (worktree: string, scratch: string) => string>();
  readonly #installs: EditableInstalls;
  /** Python's package folders, by `choiceOf` a task's own variables. */
  readonly #sites = new Map<string, string[]>();

  /** `taskEnvs` are the tasks' own variables. */
  static async prepare(
    repository: Repository,
    pool: string,
    inherited: Environment,
    taskEnvs: Environment[],
  ): Promise<Isolation> {
    const sources = await Sources.read(repository, pool, inherited.HOME ?? inherited.USERPROFILE);
    const isolation = new Isolation(repository, sources, inherited);
    if (!sources.hasPython) return isolation;
    for (const [choice, own] of new Map(taskEnvs.map((it) => [choiceOf(it), it]))) {
      const { PYTHONPATH, ...env } = overlay(inherited, own);
      isolation.#sites.set(choice, await sitesOf(env, repository.checkout));
    }
    return isolation;
  }

  private constructor(repository: Repository, sources: Sources, inherited: Environment) {
    this.#repository = repository;
    this.#sources = sources;
    this.#installs = new EditableInstalls(sources);
    const direnvFolder = inherited.DIRENV_DIR?.replace(/^-/, '');
    const dropsDirenv = !!direnvFolder && sources.placeOf(direnvFolder) !== null;
    const kept = Object.entries(inherited).filter(([it]) => !dropsDirenv || !DIRENV_STATE.test(it));
    this.#inherited = Object.fromEntries(kept);
    for (const [name, value] of kept.filter(([it]) => !PERSONAL.test(it))) {
      const redirect = SEARCH_PATH.test(name)
        ? redirectSearchPath(value, sources, { ofPrograms: name.toUpperCase() === 'PATH' })
        : redirectMentions(value, sources, ({ kind }) => kind === 'source' || OUTPUT.test(name));
      if (redirect) this.#redirects.set(name, redirect);
    }
  }

  /**
   * The variables of a process that starts in the worktree. It looks at Python's packages each
   * time, since a setup or an agent may have installed its own worktree for all tasks.
   */
  environmentIn(worktree: string, own: Environment): Environment {
    const scratch = join(
      this.#repository.commonDir,
      'worktrees',
      basename(worktree),
      'plait-paths',
    );
    const redirected = Array.from(this.#redirects, ([name, redirect]): [string, string] => [
      name,
      redirect(worktree, scratch),
    ]);
    const env = overlay({ ...this.#inherited, ...Object.fromEntries(redirected) }, own);
    const roots = this.requireOwnImports(own).map((root) => join(worktree, root));
    if (roots.length === 0) return env;
    // The task's own entries may be relative, and so fail once a command changes its folder.
    return { ...env, PYTHONPATH: [env.PYTHONPATH, ...new Set(roots)].join(delimiter) };
  }

  /**
   * Refuses a Python environment that would import the project from elsewhere. PYTHONPATH cannot
   * hide that for certain, so it is used only for a task that sets it: returns the folders to add.
   */
  requireOwnImports(own: Environment): string[] {
    const sites = this.#sites.get(choiceOf(own)) ?? [];
    const installs = sites.flatMap((site) => this.#installs.in(site));
    const roots = installs.flatMap(({ importRoot }) => importRoot ?? []);
    const canBeHidden = roots.length === installs.length;
    const [first] = installs;
    if (!first || (canBeHidden && own.PYTHONPATH)) return roots;
    throw editableInstall(first, canBeHidden ? roots[0] || '.' : null);
  }

  /** A copied environment still imports from the checkout, and its scripts start the original. */
  async refuseCopiedInstalls(copy: string[], base: string): Promise<void> {
    if (!this.#sources.hasPython) return;
    const { checkout } = this.#repository;
    const files = await filesToCopy(checkout, await copyPatterns(checkout, copy), base);
    const sites = new Set(files.flatMap((file) => SITE_FOLDER.exec(file)?.[0] ?? []));
    const [install] = [...sites].flatMap((site) => this.#installs.in(join(checkout, site)));
    if (!install) return;
    throw new Problem(
      'editable-install',
      `The copied file ${install.file} makes Python import ${install.target}, so checks would test that code and not the task's.`,
      `Take that environment out of \`workspace.copy\` and .worktreeinclude. ${OWN_ENVIRONMENT}`,
    );
  }
}

function choiceOf(own: Environment): string {
  return JSON.stringify(Object.entries(own).filter(([name]) => PYTHON_CHOICE.test(name)));
}

function editableInstall({ file, target, place }: EditableInstall, root: string | null): Problem {
  const cause = place.isPooled
    ? `A setup or a task has installed its worktree into a Python environment that you and all tasks share: ${file} leads to ${target}.`
    : `Python would import ${target} in place of the task's own code, because of the editable install ${file}.`;
  const first = place.isPooled
    ? 'Remove that package with `pip uninstall`.'
    : 'Run Plait where that environment is not active (`deactivate`), or `pip uninstall` the package.';
  const orElse =
    root === null
      ? ''
      : ` Or keep it, and add \`defaults: { env: { PYTHONPATH: ${JSON.stringify(root)} } }\` to the workflow.`;
  return new Problem('editable-install', cause, `${first} ${OWN_ENVIRONMENT}${orElse}`);
}
