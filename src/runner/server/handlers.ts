import pLimit from 'p-limit';
import { VERSION } from '../../common/version';
import { timelineOf } from '../../engine/timeline';
import { changedFiles, fileAt, patchBetween } from '../../git/diff';
import { PROTOCOL_VERSION } from '../../protocol/address';
import type { Replies } from '../../protocol/replies';
import type { Method, Params } from '../../protocol/requests';
import { changedRange } from '../commands/changes';
import { clean } from '../commands/clean';
import { decideOn, finish, pause, restore, resume, stop } from '../commands/decide';
import { doctor } from '../commands/doctor';
import { land, sync, takeInEdits } from '../commands/land';
import { prepareRun } from '../commands/prepare-run';
import { noticeLanding } from '../commands/retire';
import { startRun } from '../commands/run';
import type { Runs } from '../live/runs';
import { readLog, type Viewers } from './viewers';

export type Handlers = {
  [M in Method]: (params: Params<M>) => Replies[M] | Promise<Replies[M]>;
};

/** What belongs to one client's connection. */
export interface Peer {
  viewers: Viewers;
  watch(): void;
  shutDown(onlyIfIdle: boolean): Promise<boolean>;
}

/** Commands that look before they act take turns. `stop` and `pause` never have to wait. */
const inTurn = pLimit(1);

export function createHandlers(runs: Runs, peer: Peer): Handlers {
  const { repository } = runs.services;
  const { viewers } = peer;
  // Skipped while a command is under way: that could be a `land` whose hook is asking.
  const noticeLandings = async (): Promise<void> => {
    if (inTurn.activeCount > 0) return;
    await inTurn(() => Promise.all(runs.all().map(noticeLanding)));
  };
  return {
    hello: () => ({ protocol: PROTOCOL_VERSION, version: VERSION, pid: process.pid }),
    doctor: ({ caller }) => doctor(runs.services, caller),
    shutdown: async ({ onlyIfIdle = false }) => ({ exiting: await peer.shutDown(onlyIfIdle) }),
    clean: () => inTurn(clean, runs),

    async watch() {
      await noticeLandings();
      peer.watch();
      return null;
    },
    async status({ workflow, runNumber }) {
      await noticeLandings();
      const view =
        runNumber === undefined ? runs.find(workflow) : runs.findView(workflow, runNumber);
      return view?.status ?? null;
    },
    async statuses() {
      await noticeLandings();
      return runs.all().map(({ status }) => status);
    },
    history: ({ workflow }) =>
      runs.history(workflow).map(({ status: { runNumber, state, startedAt } }) => ({
        runNumber,
        state,
        startedAt,
      })),
    timeline: ({ workflow, runNumber }) => timelineOf(runs.view(workflow, runNumber).run),

    preview: async (request) => (await prepareRun(runs, request)).propose().preview,
    run: (request) => inTurn(startRun, runs, request),
    pause: (request) => pause(runs, request),
    stop: (request) => stop(runs, request),
    finish: (request) => inTurn(finish, runs, request),
    resume: (request) => inTurn(resume, runs, request),
    accept: (request) => inTurn(decideOn, runs, request, { kind: 'accept' }),
    redo: (request) => inTurn(decideOn, runs, request, { kind: 'redo' }),
    skip: (request) => inTurn(decideOn, runs, request, { kind: 'skip' }),
    revise: ({ message, ...request }) =>
      inTurn(decideOn, runs, request, { kind: 'revise', message }),
    restore: (request) => inTurn(restore, runs, request),
    sync: (request) => inTurn(sync, runs, request),
    async land(request) {
      const live = await inTurn(takeInEdits, runs, request);
      await live.until(() => live.status.state !== 'running');
      return inTurn(land, runs, request);
    },

    async changes(request) {
      const { from, to } = await changedRange(runs, request);
      return { from, to, files: await changedFiles(repository, from, to) };
    },
    async patch(request) {
      const { from, to } = await changedRange(runs, request);
      return patchBetween(repository, from, to);
    },
    readFile: async ({ commit, path }) =>
      (await fileAt(repository, commit, path))?.toString('base64') ?? null,

    log: (request) => readLog(runs, request),
    followLog: (request) => viewers.followLog(request),
    attach: (request) => viewers.attach(request),
    input: (request) => viewers.input(request),
    resize: (request) => viewers.resize(request),
    detach: (request) => viewers.detach(request),
  };
}
