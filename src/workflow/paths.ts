const ABSOLUTE = /^(?:[/\\]|~(?:[/\\]|$)|[a-z]:)/i;

/** A path as git lists it, or null unless it names something inside the repository's tree. */
export function repositoryPath(typed: string): string | null {
  if (ABSOLUTE.test(typed)) return null;
  const segments: string[] = [];
  for (const segment of typed.split(/[/\\]/)) {
    if (segment === '..') {
      if (segments.pop() === undefined) return null;
    } else if (segment.toLowerCase() === '.git') return null;
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments.length > 0 ? segments.join('/') : null;
}

/** In gitignore syntax, a leading `/` means the top of the repository, so it does not leave it. */
export function patternStaysInside(pattern: string): boolean {
  const path = pattern.replace(/^!/, '');
  const absolute = ABSOLUTE.test(path) && !/^[/\\](?![/\\])/.test(path);
  return !absolute && !path.split(/[/\\\r\n]/).includes('..');
}

/** Gitignore syntax has no `./`, and such a pattern would match nothing. */
export function cleanPattern(pattern: string): string {
  return pattern.replace(/^(!?)\.\//, '$1/');
}

/** Like `repositoryPath`, but the top itself counts, and is empty. */
export function repositoryFolder(typed: string): string | null {
  return repositoryPath(`${typed || '.'}/x`)?.slice(0, -'/x'.length) ?? null;
}

/** By git's rules, for where git cannot be asked. */
export function isBranchName(name: string): boolean {
  return !/^[-/]|^(HEAD|@)$|[ ~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|[./]$/.test(name);
}
