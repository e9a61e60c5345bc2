/** For a look at the system that may fail, where a failure just means "nothing there". */
export function orElse<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
