import { devNull } from 'node:os';
import { currentEnvironment, type Environment } from '../common/environment';

/** What a hook, an alias or `rebase --exec` exports to tie git to one repository and one command. */
const INHERITED = new RegExp(
  `^GIT_(${[
    'DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|PREFIX|INTERNAL_SUPER_PREFIX|NAMESPACE',
    'OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|GRAFT_FILE|SHALLOW_FILE',
    'CONFIG|CONFIG_PARAMETERS|ATTR_SOURCE|DIFF_OPTS|EXTERNAL_DIFF|REFLOG_ACTION',
    '\\w+_PATHSPECS|(AUTHOR|COMMITTER)_DATE',
  ].join('|')})$`,
  'i',
);

/** `env` without the variables that would aim git at anything but the folder it runs in. */
export function withoutInheritedGit(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !INHERITED.test(name)));
}

/** The environment of Plait's own git calls: no prompts, no optional writes, English messages. */
export function plumbingEnvironment(): Environment {
  return {
    ...withoutInheritedGit(currentEnvironment()),
    GIT_LITERAL_PATHSPECS: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'never',
    LANGUAGE: 'en',
  };
}

/** Settings under which Plait's own git calls do the same on every machine. */
export const PLUMBING_CONFIG: readonly string[] = [
  `core.hooksPath=${devNull}`,
  'core.fsmonitor=false',
  'core.untrackedCache=false',
  'core.splitIndex=false',
  'core.ignoreStat=false',
  'core.sparseCheckout=false',
  'core.safecrlf=false',
  'core.longpaths=true',
  // The user's own git may hold a ref for a moment.
  'core.filesRefLockTimeout=3000',
  'core.packedRefsTimeout=3000',
  // The journal names commits, so they must outlast a power cut as it does.
  'core.fsync=loose-object',
  'core.fsyncMethod=batch',
  'gc.auto=0',
  'maintenance.auto=false',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
  'submodule.recurse=false',
];
