// How Plait's own git calls keep clear of the user's hooks: those in files, and from git 2.54 those
// that are defined in git's config, which `core.hooksPath` does not affect.
import { devNull } from 'node:os';
import type { Environment } from '../common/environment';

/** Every event in githooks(5). Git has no one setting for them all. */
export const HOOK_EVENTS: readonly string[] = [
  'applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg',
  'commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update',
  'proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc',
  'post-rewrite sendemail-validate fsmonitor-watchman p4-changelist p4-prepare-changelist',
  'p4-post-changelist p4-pre-submit post-index-change',
].flatMap((line) => line.split(' '));

export const NO_HOOKS: readonly string[] = [
  `core.hooksPath=${devNull}`,
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
];

/** Git 2.54 cannot turn an event off, only a hook by its name. */
export function needsHookNames(version: string): boolean {
  return /^2\.54(\.|$)/.test(version);
}

export const LIST_HOOKS = ['config', '-z', '--name-only', '--get-regexp', '^hook\\..+\\.event$'];

/** Turns off the hooks that `LIST_HOOKS` printed. `-c` would split a name that has a `=`. */
export function withoutNamedHooks(listed: string): { args: string[]; env: Environment } {
  const keys = new Set(listed.split('\0').filter(Boolean));
  return {
    args: [...keys].map((key) => `--config-env=${key.replace(/event$/, 'enabled')}=PLAIT_FALSE`),
    env: keys.size > 0 ? { PLAIT_FALSE: 'false' } : {},
  };
}
