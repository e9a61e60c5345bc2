import { allTasksOf, type RunStatus, type Span, type TaskStatus } from '../../protocol/status';

export type Activity = 'work' | 'person' | 'limit';

export interface Stretch {
  activity: Activity;
  standing: Span;
  /** Milliseconds since the timeline's start. */
  from: number;
  to: number;
}

export interface Lane {
  task: TaskStatus;
  stretches: Stretch[];
  critical: boolean;
}

export interface Timeline {
  lanes: Lane[];
  totalMs: number;
}

/** Lays a run's spans out by task. Those that are still open end at `now`. */
export function layOutTimeline(run: RunStatus, spans: readonly Span[], now: number): Timeline {
  const start = spans.reduce((first, { from }) => Math.min(first, Date.parse(from)), now);
  const lanes = new Map(
    allTasksOf(run).map((task): [string, Lane] => [
      task.id,
      { task, stretches: [], critical: false },
    ]),
  );
  for (const span of spans) {
    lanes.get(span.task)?.stretches.push({
      activity: activityOf(span),
      standing: span,
      from: Date.parse(span.from) - start,
      to: (span.to === null ? now : Date.parse(span.to)) - start,
    });
  }

  // The critical path: from the task that ended last, back through whichever dependency did.
  const last = lastToEnd([...lanes.values()]);
  for (let lane = last; lane;) {
    lane.critical = true;
    lane = lastToEnd(lane.task.dependencies.flatMap((id) => lanes.get(id) ?? []));
  }
  return { lanes: [...lanes.values()], totalMs: last ? endOf(last) : 0 };
}

/** The time during which at least one of these stretches was of this activity. */
export function timeSpent(stretches: readonly Stretch[], activity: Activity): number {
  let covered = 0;
  let reached = 0;
  const matching = stretches.filter((stretch) => stretch.activity === activity);
  for (const { from, to } of matching.sort((a, b) => a.from - b.from)) {
    covered += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return covered;
}

function activityOf({ state }: Span): Activity {
  if (state === 'running') return 'work';
  return state === 'waiting' ? 'limit' : 'person';
}

function endOf(lane: Lane): number {
  return lane.stretches.at(-1)?.to ?? 0;
}

function lastToEnd(lanes: Lane[]): Lane | undefined {
  const started = lanes.filter(({ stretches }) => stretches.length > 0);
  return started.sort((a, b) => endOf(a) - endOf(b)).at(-1);
}
