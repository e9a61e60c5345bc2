import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import type { Workbench } from '../support/workbench';

type Point = { x: number; y: number };

/** The graph editor that is in view, as a person finds and works it. */
export function graphView(workbench: Workbench) {
  const { keyboard, mouse } = workbench.page;
  const frame = workbench.webview();
  const pane = frame.getByRole('application');
  const inspector = frame.getByRole('complementary', { name: 'Inspector' });
  const nameBox = frame.locator('.name-box input');
  const node = (id: string) => frame.locator(`.node:has([data-task=${JSON.stringify(id)}])`);
  const field = (name: string) => inspector.getByRole('textbox', { name, exact: true });
  const dropdown = (name: string) => inspector.getByRole('combobox', { name, exact: true });

  /** When the focus returns faster than a person could, VS Code leaves it in the outer frame. */
  async function hasFocus(locator: Locator) {
    await frame.owner().evaluate(async (inner: HTMLIFrameElement) => {
      while (!document.hasFocus()) await new Promise(requestAnimationFrame);
      if (document.activeElement !== inner) inner.contentWindow?.focus();
    });
    await locator.and(frame.locator(':focus')).waitFor();
  }

  /** A point of an element, by its share of the width and the height. */
  async function pointOf(locator: Locator, across = 0.5, down = 0.5): Promise<Point> {
    const box = (await locator.boundingBox())!;
    return { x: box.x + box.width * across, y: box.y + box.height * down };
  }

  /** Leaves the button down. */
  async function drag(from: Point, to: Point) {
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps: 4 });
  }

  return {
    frame,
    pane,
    inspector,
    node,
    field,
    nameBox,
    dropdown,
    hasFocus,
    pointOf,
    drag,
    checkbox: (name: string) => inspector.getByRole('checkbox', { name }),
    /** A tree draws only the rows that are in sight, so this drags its header up. */
    async makeRoomFor(header: Locator) {
      const { x, y } = await pointOf(header, 0.5, 0);
      await drag({ x, y }, { x, y: 440 });
      await workbench.page.mouse.up();
    },
    button: (name: string) => frame.getByRole('button', { name, exact: true }),
    edge: (from: string, to: string) => frame.locator(`[data-from="${from}"][data-to="${to}"]`),
    /** The ids of the nodes that are highlighted in this way. */
    marked: (mark: string) =>
      frame
        .locator(`.node[data-mark="${mark}"] .card`)
        .evaluateAll((cards) => cards.map((card) => card.dataset.task)),
    /** Waits until these are the edges between tasks, each written as `from>to`. */
    async shows(...edges: string[]) {
      const drawn = () =>
        frame
          .locator('.edge[data-from]:not([data-implied])')
          .evaluateAll((all) => all.map(({ dataset }) => `${dataset.from}>${dataset.to}`).sort());
      await expect.poll(drawn).toEqual(edges.sort());
    },
    /** Where every node is on the screen. */
    places: () =>
      frame
        .locator('.node')
        .evaluateAll((nodes) => nodes.map((one) => JSON.stringify(one.getBoundingClientRect()))),
    /** Answers the box that asks for an id. */
    async name(id: string) {
      await hasFocus(nameBox);
      await keyboard.type(id);
      await keyboard.press('Enter');
      await node(id).waitFor();
    },
    async choose(name: string, option: string) {
      await dropdown(name).click();
      await dropdown(name).getByRole('option').getByText(option, { exact: true }).click();
    },
    /** Saves at once, whatever is still on its way to the document, and gives the file's new text. */
    async saved(path: string) {
      const before = await workbench.read(path);
      await keyboard.press('ControlOrMeta+s');
      await expect.poll(() => workbench.read(path)).not.toBe(before);
      await workbench.page.locator('.tab.active.dirty').first().waitFor({ state: 'detached' });
      return workbench.read(path);
    },
  };
}
