/** One word of a POSIX shell, whatever it holds. */
export function forSh(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One word of a batch file. It must hold no double quote, and no Windows path does. */
export function forBatchFile(text: string): string {
  return `"${text.replaceAll('%', '%%')}"`;
}
