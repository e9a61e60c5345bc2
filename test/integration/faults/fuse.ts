// Preloaded into a runner, this kills it at a chosen moment. The product has no switch for that.
import childProcess from 'node:child_process';
import fs from 'node:fs';

export type Fuse =
  /** At the first kind of journal entry that `seenFile` does not list: after it, or halfway in. */
  | { kind: 'boundary'; seenFile: string; torn: boolean }
  /** Some time after the runner's n-th git call or journal entry; with its git calls, or alone. */
  | { kind: 'moment'; actions: number; delayMs: number; withGit: boolean };

const fuse = JSON.parse(process.env.FUSE!) as Fuse;
const { writeSync } = fs;
const { fork, spawn } = childProcess;
let actions = 0;

function die(withGit = false) {
  process.kill(withGit ? -process.pid : process.pid, 'SIGKILL');
}

function countAction() {
  if (fuse.kind !== 'moment' || ++actions !== fuse.actions) return;
  setTimeout(() => die(fuse.withGit), fuse.delayMs);
}

/** What an entry says, without what differs each time. Null for the stop that follows a crash. */
function kindOf(entry: string) {
  const { events } = JSON.parse(entry);
  if (events.some(({ type }) => type === 'held')) return null;
  return events
    .map(({ type, task, activity, stage, phase }) =>
      [task, type, activity?.step ?? activity?.kind, activity?.stage ?? stage, phase?.kind]
        .filter(Boolean)
        .join(' '),
    )
    .join(', ');
}

function isNew(kind: string | null, seenFile: string) {
  if (kind === null || fs.readFileSync(seenFile, 'utf8').split('\n').includes(kind)) return false;
  fs.appendFileSync(seenFile, `${kind}\n`);
  return true;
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
    const isEntry = Buffer.isBuffer(data) && /,"crc":\d+\}\n$/.test(data.toString());
    if (isEntry) countAction();
    if (isEntry && fuse.kind === 'boundary' && isNew(kindOf(data.toString()), fuse.seenFile)) {
      writeSync(descriptor, data, 0, fuse.torn ? data.length >> 1 : data.length, position);
      die();
    }
    return writeSync(descriptor, data, offset, length, position);
  },
});
