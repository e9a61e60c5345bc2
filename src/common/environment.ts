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
