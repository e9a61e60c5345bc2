import * as z from 'zod/mini';

// What passes between the extension and the timeline's page.

export type TimeUse = 'work' | 'person' | 'limit';

/** All that the page shows. It is sent whole on each change. */
export interface TimelineView {
  title: string;
  facts: string;
  totals: { label: string; value: string; use?: TimeUse }[];
  /** The time at the right edge of the chart. */
  end: string;
  rows: TimelineRowView[];
}

export interface TimelineRowView {
  id: string;
  title: string;
  state: string;
  critical: boolean;
  /** `x` and `width` are percentages of the chart's width. */
  bars: { use: TimeUse; title: string; x: string; width: string }[];
  worked: string;
  waited: string;
  cost: string;
}

export const timelineMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('open'), task: z.string() }),
]);
export type TimelineMessage = z.infer<typeof timelineMessageSchema>;
