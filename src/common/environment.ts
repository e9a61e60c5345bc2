/** The variables of a process. */
export type Environment = Readonly<Record<string, string>>;

export function currentEnvironment(): Environment {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    ),
  );
}

/** `base` with `changes` in place. On Windows, `PATH` replaces `Path`. */
export function overlay(
  base: Environment,
  changes: Environment,
  platform: NodeJS.Platform = process.platform,
): Environment {
  if (platform !== 'win32') return { ...base, ...changes };
  const changed = new Set(Object.keys(changes).map((name) => name.toUpperCase()));
  const kept = Object.entries(base).filter(([name]) => !changed.has(name.toUpperCase()));
  return { ...Object.fromEntries(kept), ...changes };
}

/** Windows spells it `Path`. Elsewhere, a variable in other letter case may be there besides it. */
export function pathVariable(env: Environment): string {
  if ('PATH' in env) return 'PATH';
  return Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
}
