import { isAbsolute, relative, sep } from 'node:path';

/** The path from `folder` to `path`, or null if that would leave the folder. Links are not read. */
export function pathInside(folder: string, path: string): string | null {
  const inside = relative(folder, path);
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? null : inside;
}
