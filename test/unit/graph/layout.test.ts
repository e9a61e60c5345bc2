import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stagesOf } from '../../../src/workflow/graph';
import { bestDirection } from '../../../webview/canvas/viewport';
import { arrange, layoutOf, shapeOf } from '../../../webview/canvas/layout/arrange';
import { axesOf, GAPS, NODE, type Direction } from '../../../webview/canvas/layout/geometry';
import { neighbour, readingOrder } from '../../../webview/canvas/navigation';

const nodesOf = (parents: number[][]) =>
  parents.map((own, index) => ({ id: `${index}`, dependencies: own.map(String), implied: false }));

function laidOut(parents: number[][], direction: Direction = 'down') {
  const nodes = nodesOf(parents);
  const ids = nodes.map(({ id }) => id);
  return layoutOf(ids, direction, arrange(shapeOf(nodes, direction)));
}

const times = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));
const directions = fc.constantFrom<Direction>('down', 'right');
const anyGraph = fc.array(fc.array(fc.nat(45), { maxLength: 2 }), { maxLength: 40, size: 'max' });
const acyclic = anyGraph.map((graph) =>
  graph.map((parents, index) => (index === 0 ? [] : parents.map((parent) => parent % index))),
);

test('no two tasks overlap, even with cycles and unknown dependencies', () => {
  fc.assert(
    fc.property(fc.oneof(anyGraph, acyclic), directions, (graph, direction) => {
      const centres = [...laidOut(graph, direction).centres.values()];
      const apart = centres.every((a, index) =>
        centres
          .slice(0, index)
          .every((b) => Math.abs(a.x - b.x) > NODE.width || Math.abs(a.y - b.y) > NODE.height),
      );
      expect(apart).toBe(true);
    }),
    { numRuns: 40 },
  );
});

test('each layer holds the tasks that can run side by side, and the arrow keys reach every task', () => {
  fc.assert(
    fc.property(acyclic, directions, (graph, direction) => {
      const layout = laidOut(graph, direction);
      const depthOf = (id: string) => layout.centres.get(id)![axesOf(direction).along];
      const depths = stagesOf(nodesOf(graph)).flatMap((stage) => [
        ...new Set(stage.map(({ id }) => depthOf(id))),
      ]);
      expect(depths).toHaveLength(stagesOf(nodesOf(graph)).length);
      expect(depths).toEqual([...new Set(depths)].sort((a, b) => a - b));

      const reached = new Set(readingOrder(layout).slice(0, 1));
      for (const id of reached) {
        for (const arrow of ['ArrowUp', 'ArrowDown', 'ArrowLeft', 'ArrowRight'] as const) {
          reached.add(neighbour(layout, id, arrow) ?? id);
        }
      }
      expect(reached.size).toBe(graph.length);
    }),
    { numRuns: 40 },
  );
});

test("siblings stand in the file's order, however the join lists them", () => {
  expect(readingOrder(laidOut([[], [0], [0], [0], [3, 1, 2]]))).toEqual(['0', '1', '2', '3', '4']);
  expect(readingOrder(laidOut([[], [], []]))).toEqual(['0', '1', '2']);
});

test('a graph of 200 tasks is less than twice as broad as its fullest layer', () => {
  const graph = times(200, (index) =>
    index < 10 ? [] : [index - 10 - (index % 10) + ((index * index) % 7)],
  );
  expect(laidOut(graph).bounds.width).toBeLessThan(2 * 10 * (NODE.width + GAPS.down.node));
});

test('a chain too long for dagre is still laid out', () => {
  const chain = times(5000, (index) => (index === 0 ? [] : [index - 1]));
  expect(readingOrder(laidOut(chain))).toEqual(times(5000, String));
});

test('a broad graph opens left to right, and others top to bottom', () => {
  const size = { width: 1000, height: 800 };
  expect(bestDirection(nodesOf([[], [0], [0], [1, 2]]), size)).toBe('down');
  expect(bestDirection(nodesOf([[], ...times(12, () => [0])]), size)).toBe('right');
});
