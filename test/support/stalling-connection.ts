import type { Page } from 'playwright-core';

declare const window: Window & {
  WebSocket: typeof WebSocket;
  backlogs?: Map<WebSocket, Blob[]>;
  sent?: Blob[];
};

/**
 * Holds back what the server sends, then delivers it in one piece, as a busy window can get it.
 * Call it before the page loads. Playwright's `routeWebSocket` can reorder binary messages.
 */
export async function stallingConnection(page: Page) {
  await page.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url: string | URL, protocols?: string | string[]) {
        super(url, protocols);
        this.addEventListener('message', (event: MessageEvent<Blob>) => {
          if (event.isTrusted) window.sent?.push(event.data);
          if (!window.backlogs) return;
          event.stopImmediatePropagation();
          window.backlogs.set(this, [...(window.backlogs.get(this) ?? []), event.data]);
        });
      }
    };
  });
  return {
    stall: () =>
      page.evaluate(() => {
        window.backlogs = new Map();
        window.sent = [];
      }),
    /** All that the server has sent since the last stall began. */
    sent: () => page.evaluate(() => new Blob(window.sent).text()),
    resume: () =>
      page.evaluate(() => {
        const backlogs = window.backlogs!;
        delete window.backlogs;
        for (const [socket, parts] of backlogs)
          socket.dispatchEvent(new MessageEvent('message', { data: new Blob(parts) }));
      }),
  };
}
