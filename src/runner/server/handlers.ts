import { VERSION } from '../../common/version';
import { timelineOf } from '../../engine/timeline';
import { PROTOCOL_VERSION } from '../../protocol/address';
import type { Replies } from '../../protocol/replies';
import type { Method, Params } from '../../protocol/requests';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { fetchBoard, pushBoard } from '../board/exchange';
import { changes, compare, readFile, snapshots } from '../commands/changes';
import { clean } from '../commands/clean';
import { chooseSide } from '../commands/conflict';
import { accept, choose, decideOn, redo, revise } from '../commands/decide';
import { discard } from '../commands/discard';
import { doctor } from '../commands/doctor';
import { fullHistory, readLog } from '../commands/history';
import { deselect, pause, stop, unpause } from '../commands/hold';
import { land } from '../commands/land';
import { prepareRun } from '../commands/prepare-run';
import { publish } from '../commands/publish';
import { restore } from '../commands/restore';
import { startRun } from '../commands/run';
import { finish, resume } from '../commands/session';
import { sync } from '../commands/sync';
import { undoLanding } from '../commands/undo-landing';
import type { Runs } from '../runs';
import type { Viewers } from './viewers';

export type Handlers = {
  [M in Method]: (params: Params<M>) => Replies[M] | Promise<Replies[M]>;
};

/** What belongs to one client's connection. */
interface Peer {
  viewers: Viewers;
  /** Aborts when the connection closes. */
  left: AbortSignal;
  watch(): void;
  shutDown(onlyIfIdle: boolean): Promise<boolean>;
}

type Command<P, R> = (runs: Runs, params: P, signal: AbortSignal) => Promise<R>;

export function createHandlers(runs: Runs, peer: Peer): Handlers {
  const { viewers, left } = peer;
  const queued =
    (when: 'inTurn' | 'atOnce') =>
    <P extends { workflow: string }, R>(command: Command<P, R>) =>
    (params: P): Promise<R> =>
      runs.commands[when](params.workflow, left, (signal) => command(runs, params, signal));
  const [inTurn, atOnce] = [queued('inTurn'), queued('atOnce')];
  return {
    hello: () => ({ protocol: PROTOCOL_VERSION, version: VERSION, pid: process.pid }),
    doctor: ({ caller }) => doctor(runs.services, caller),
    shutdown: async ({ onlyIfIdle = false }) => ({ exiting: await peer.shutDown(onlyIfIdle) }),
    clean: ({ caller }) => runs.commands.inTurn(null, left, () => clean(runs, caller)),

    async watch() {
      await runs.statusesOf(runs.all());
      peer.watch();
      return null;
    },
    async status({ workflow, runNumber }) {
      const view =
        runNumber === undefined ? runs.find(workflow) : runs.findView(workflow, runNumber);
      return (await runs.statusesOf(view ? [view] : []))[0] ?? null;
    },
    statuses: () => runs.statusesOf(runs.all()),
    async history({ workflow }) {
      const statuses = await runs.statusesOf(runs.history(workflow));
      return statuses.map(({ runNumber, state, startedAt }) => ({ runNumber, state, startedAt }));
    },
    fullHistory: (request) => fullHistory(runs, request),
    timeline: ({ workflow, runNumber }) => timelineOf(runs.view(workflow, runNumber).run),
    preview: atOnce(async (_, request) => (await prepareRun(runs, request)).propose().preview),
    changes: atOnce(changes),
    compare: ({ from, to }) => compare(runs.services.repository, from, to),
    snapshots: atOnce(snapshots),
    readFile: (request) => readFile(runs, request),

    pause: (request) => pause(runs, request),
    stop: (request) => stop(runs, request),
    deselect: (request) => deselect(runs, request),
    run: inTurn(startRun),
    unpause: inTurn(unpause),
    finish: inTurn(finish),
    chooseSide: inTurn(chooseSide),
    resume: inTurn(resume),
    accept: inTurn(accept),
    choose: inTurn(choose),
    redo: inTurn(redo),
    skip: inTurn((_, request) => decideOn(runs, request, { kind: 'skip' })),
    revise: inTurn(revise),
    restore: inTurn(restore),
    sync: inTurn(sync),
    land: atOnce(land),
    undoLanding: inTurn(undoLanding),
    publish: atOnce(publish),
    pushBoard: (request) =>
      runs.commands.atOnce(BOARD_WORKFLOW, left, () => pushBoard(runs, request)),
    fetchBoard: (request) =>
      runs.commands.atOnce(BOARD_WORKFLOW, left, () => fetchBoard(runs, request)),
    discard: (request) => discard(runs, request, left),

    log: (request) => readLog(runs, request),
    followLog: (request) => viewers.followLog(request),
    attach: (request) => viewers.attach(request),
    input: (request) => viewers.input(request),
    resize: (request) => viewers.resize(request),
    focus: (request) => viewers.focus(request),
    detach: (request) => viewers.detach(request),
  };
}
