/** Amounts of processor time and memory, as people write them for Docker and for Kubernetes. */

const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const CPU = new RegExp(`^${NUMBER} ?(m?)$`);
const MEMORY = new RegExp(`^${NUMBER} ?([kmgt])i?b?$`, 'i');

/** `4`, `0.5` or `500m`. Null unless it is at least the thousandth that Kubernetes counts in. */
export function cpuCores(typed: string): number | null {
  const [, amount, milli] = CPU.exec(typed.trim()) ?? [];
  const thousandths = Math.round(Number(amount) * (milli ? 1 : 1000));
  return Number.isSafeInteger(thousandths) && thousandths > 0 ? thousandths / 1000 : null;
}

/** `8Gi`, `8g` and `8 GB` are the same. So `512m` is Docker's megabytes, and never thousandths. */
export function memoryBytes(typed: string): number | null {
  const [, amount, unit = ''] = MEMORY.exec(typed.trim()) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** ('kmgt'.indexOf(unit.toLowerCase()) + 1));
  return Number.isSafeInteger(bytes) && bytes > 0 ? bytes : null;
}
