/** The variables of a process. */
export type Environment = Readonly<Record<string, string>>;

export function currentEnvironment(): Environment {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    ),
  );
}
