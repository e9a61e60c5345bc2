import { stringify } from 'yaml';

/** Square, with one or two dependencies a task; one in eight reaches past a layer. */
export function layered(
  count: number,
  work: (i: number) => object = () => ({ run: 'sleep 3600' }),
) {
  const width = Math.round(Math.sqrt(count));
  const tasks = Array.from({ length: count }, (_, i) => {
    const second = i - width * (i % 8 === 0 ? 2 : 1) - (i % width) + ((i * 7 + 3) % width);
    const parents = new Set([i - width, ...(i % 2 === 0 ? [second] : [])]);
    const dependencies = [...parents].filter((it) => it >= 0).map((it) => `t${it}`);
    return { id: `t${i}`, title: `Task number ${i}`, dependencies, ...work(i) };
  });
  return stringify({ maxConcurrency: 0, tasks });
}
