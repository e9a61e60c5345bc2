import { version } from '../../package.json';

export const VERSION: string = version;

export function isAtLeast(found: string, minimum: string): boolean {
  return found.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
