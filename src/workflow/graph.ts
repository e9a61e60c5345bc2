/**
 * Graph algorithms without recursion, so that a chain of 10,000 tasks is as safe as a diamond.
 * A dependency that names no node is ignored.
 */
export interface GraphNode {
  id: string;
  dependencies: readonly string[];
}

/**
 * Dependencies first, and otherwise in the given order. A cycle does not lose nodes: the edge that
 * closes it is ignored.
 */
export function topologicalOrder<T extends GraphNode>(nodes: readonly T[]): T[] {
  return walk(nodes).order;
}

/** Nodes in stages: each can start once the stages before it are done, or sooner. */
export function stagesOf<T extends GraphNode>(nodes: readonly T[]): T[][] {
  const stageOf = new Map<string, number>();
  const stages: T[][] = [];
  for (const node of topologicalOrder(nodes)) {
    const stage = node.dependencies.reduce((last, id) => Math.max(last, stageOf.get(id) ?? 0), 0);
    stageOf.set(node.id, stage + 1);
    (stages[stage] ??= []).push(node);
  }
  return stages;
}

/** A path such as `a, b, a`, in which each node depends on the next. */
export function findCycle(nodes: readonly GraphNode[]): string[] | null {
  return findCycles(nodes, 1)[0] ?? null;
}

/** Up to `limit` cycles that share no node. */
export function findCycles(nodes: readonly GraphNode[], limit: number): string[][] {
  return walk(nodes, limit).cycles;
}

/** All that `ids` depend on, directly or not. */
export function upstreamOf(nodes: readonly GraphNode[], ids: Iterable<string>): Set<string> {
  const known = new Set(nodes.map((node) => node.id));
  const dependencies = new Map(
    nodes.map((node) => [node.id, node.dependencies.filter((id) => known.has(id))]),
  );
  return reachable(dependencies, ids);
}

/** All that depend on `ids`, directly or not. */
export function downstreamOf(nodes: readonly GraphNode[], ids: Iterable<string>): Set<string> {
  return reachable(dependentsOf(nodes), ids);
}

/** The number of tasks in the longest chain that waits behind each, itself included. */
export function chainLengths(nodes: readonly GraphNode[]): Map<string, number> {
  const lengths = new Map(nodes.map((node) => [node.id, 1]));
  for (const node of topologicalOrder(nodes).reverse()) {
    const behind = lengths.get(node.id) ?? 1;
    for (const id of node.dependencies) {
      const known = lengths.get(id);
      if (known !== undefined && known <= behind) lengths.set(id, behind + 1);
    }
  }
  return lengths;
}

/** Every other task is upstream of one of these. */
export function lastTasksOf(tasks: readonly GraphNode[]): string[] {
  const inherited = new Set(tasks.flatMap(({ dependencies }) => dependencies));
  return tasks.map(({ id }) => id).filter((id) => !inherited.has(id));
}

/** Each node's direct dependents, in the given order. */
export function dependentsOf(nodes: readonly GraphNode[]): Map<string, string[]> {
  const dependents = new Map(nodes.map((node): [string, string[]] => [node.id, []]));
  for (const node of nodes) {
    for (const id of node.dependencies) dependents.get(id)?.push(node.id);
  }
  return dependents;
}

/** All that the edges lead to. */
export function reachable(
  edges: Map<string, readonly string[]>,
  from: Iterable<string>,
): Set<string> {
  const reached = new Set([...from].flatMap((id) => edges.get(id) ?? []));
  // Iterating a set also visits what is added to it on the way.
  for (const id of reached) {
    for (const next of edges.get(id) ?? []) reached.add(next);
  }
  return reached;
}

/** One depth-first walk along the dependencies. */
function walk<T extends GraphNode>(
  nodes: readonly T[],
  cycleLimit = 0,
): { order: T[]; cycles: string[][] } {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const seen = new Set<T>();
  const order: T[] = [];
  const cycles: string[][] = [];
  const path: { node: T; nextEdge: number }[] = [];
  const depthOnPath = new Map<T, number>();
  /** The path up to this depth holds a node of a reported cycle. */
  let reportedDepth = -1;

  const enter = (node: T): void => {
    seen.add(node);
    depthOnPath.set(node, path.length);
    path.push({ node, nextEdge: 0 });
  };

  for (const root of nodes) {
    if (!seen.has(root)) enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const id = step.node.dependencies[step.nextEdge++];
      if (id === undefined) {
        path.pop();
        depthOnPath.delete(step.node);
        reportedDepth = Math.min(reportedDepth, path.length - 1);
        order.push(step.node);
        continue;
      }
      const dependency = byId.get(id);
      if (!dependency) continue;
      const depth = depthOnPath.get(dependency) ?? -1;
      if (!seen.has(dependency)) enter(dependency);
      else if (depth > reportedDepth && cycles.length < cycleLimit) {
        cycles.push([...path.slice(depth).map(({ node }) => node.id), id]);
        reportedDepth = path.length - 1;
      }
    }
  }
  return { order, cycles };
}
