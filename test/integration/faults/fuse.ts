// Preloaded into a runner, this kills it at a chosen moment. The product has no switch for that.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import type { Step } from '../../../src/engine/activity';
import type { RunEvent } from '../../../src/engine/events';

/** A kind of event or of step. */
export type Kind = RunEvent['type'] | Step;

/** The journal entry at which a runner was killed. */
export interface Kill {
  /** What it says of each task. */
  parts: string[];
  kinds: Kind[];
}

export type Fuse =
  /**
   * After, or halfway through, the first journal entry that is unlike those in `killsFile`. With
   * `only`, the first that has one of these kinds of event, or ends such a step, for the first time.
   */
  | { kind: 'boundary'; killsFile: string; torn: boolean; only: Kind[] | null }
  /** Some time after the runner's n-th git call or journal entry; with its git calls, or alone. */
  | { kind: 'moment'; actions: number; delayMs: number; withGit: boolean };

const fuse = JSON.parse(process.env.FUSE!) as Fuse;
const { writeSync } = fs;
const { fork, spawn } = childProcess;
/** The step that each task is taking. */
const steps = new Map<string, Step | undefined>();
let actions = 0;

function die(withGit = false) {
  process.kill(withGit ? -process.pid : process.pid, 'SIGKILL');
}

function countAction() {
  if (fuse.kind !== 'moment' || ++actions !== fuse.actions) return;
  setTimeout(() => die(fuse.withGit), fuse.delayMs);
}

/** Without what differs each time, such as which tasks take a step together. */
function describe(events: RunEvent[]) {
  // A stop or a `run` names whichever tasks were at work.
  const hold = events.find((event) => event.type === 'held');
  if (hold) return [`held ${hold.hold}`];
  return [...new Set(events.map(taskOf))].map((task) => {
    const own = events.filter((event) => taskOf(event) === task);
    return [task, steps.get(task), ...own.flatMap(wordsFor)].filter(Boolean).join(' ');
  });
}

const taskOf = (event: RunEvent) => ('task' in event ? event.task : '');

function wordsFor(event: RunEvent) {
  switch (event.type) {
    case 'activity-changed': {
      const { activity } = event;
      return [
        event.type,
        'step' in activity ? `${activity.step} ${activity.stage}` : activity.kind,
      ];
    }
    case 'stage-changed':
      return [event.type, event.stage];
    case 'phase-changed':
      return [event.type, event.phase.kind];
    case 'decided':
      return [event.type, event.decision];
    case 'published':
      return [event.type, event.publication.pending ? 'pending' : event.publication.remote];
    case 'landed':
      return [event.type, event.landing?.kind];
    default:
      return [event.type];
  }
}

/** The kinds of its events, and of the steps that it is part of, or only of those that it ends. */
function kindsIn(events: RunEvent[], { onlyEnds }: { onlyEnds: boolean }): Kind[] {
  const ofSteps = events.filter(({ type }) => !onlyEnds || type === 'activity-changed');
  return [
    ...events.map(({ type }) => type),
    ...ofSteps.flatMap((it) => steps.get(taskOf(it)) ?? []),
  ];
}

/** Notes the kill, if there is to be one. */
function isDue(events: RunEvent[], { killsFile, only }: Fuse & { kind: 'boundary' }) {
  const kill: Kill = {
    parts: describe(events),
    kinds: kindsIn(events, { onlyEnds: only !== null }),
  };
  const earlier = JSON.parse(fs.readFileSync(killsFile, 'utf8')) as Kill[];
  const isNew = only
    ? kill.kinds.some((it) => only.includes(it) && !earlier.some(({ kinds }) => kinds.includes(it)))
    : kill.parts.some((it) => !earlier.some(({ parts }) => parts.includes(it)));
  if (isNew) fs.writeFileSync(killsFile, JSON.stringify([...earlier, kill]));
  return isNew;
}

function followSteps(events: RunEvent[]) {
  for (const event of events) {
    if (event.type !== 'activity-changed') continue;
    steps.set(event.task, 'step' in event.activity ? event.activity.step : undefined);
  }
}

Object.assign(childProcess, {
  spawn(...args: Parameters<typeof spawn>) {
    countAction();
    return spawn(...args);
  },
  // Each message to the fork server is a git call.
  fork(...args: Parameters<typeof fork>) {
    const server = fork(...args);
    const send = server.send.bind(server);
    return Object.assign(server, {
      send(message: object) {
        countAction();
        return send(message);
      },
    });
  },
});

Object.assign(fs, {
  writeSync(descriptor: number, data: Buffer, offset, length, position) {
    if (Buffer.isBuffer(data) && /,"crc":\d+\}\n$/.test(data.toString())) {
      const { events } = JSON.parse(data.toString());
      countAction();
      if (fuse.kind === 'boundary' && isDue(events, fuse)) {
        writeSync(descriptor, data, 0, fuse.torn ? data.length >> 1 : data.length, position);
        die();
      }
      followSteps(events);
    }
    return writeSync(descriptor, data, offset, length, position);
  },
});
