import * as z from 'zod';
import { OBJECT_ID } from '../common/object-id';
import { BUILT_IN_NAMES, UPSTREAM_POLICIES } from '../workflow/model';

const agentName = z.enum(BUILT_IN_NAMES);

/** Who is asking. Tasks get the environment of the client that last moved their run on. */
const caller = z.object({
  /** The top folder of the checkout that the client works in. */
  checkout: z.string(),
  env: z.record(z.string(), z.string()),
  defaultAgent: agentName.optional(),
  executables: z.partialRecord(agentName, z.string()).optional(),
  /** Nobody will answer an agent, so a task that would wait for that fails. */
  unattended: z.boolean().optional(),
});
export type Caller = z.infer<typeof caller>;

const ofWorkflow = z.object({ workflow: z.string() });
/** Without `runNumber`, the current run. An earlier one can be read; a change to it is refused. */
const ofRun = ofWorkflow.extend({ runNumber: z.int().positive().optional() });
/** One of the task's candidates, counted from 1. */
const candidate = z.int().positive().optional();
const ofTask = ofRun.extend({ task: z.string(), candidate });
const ofLiveTask = ofWorkflow.extend({ task: z.string(), candidate });
/** The `resultId` in the status that the person saw. Any other is refused; their edits on it count. */
const result = z.string().nullish();
/** Like `result`, but as a person types it, and edits on it are refused too. */
const commit = z.string().optional();
const decision = ofTask.extend({ caller, result });
/** For what this request changes upstream of other tasks, in place of their own setting. */
const onUpstreamChange = z.enum(UPSTREAM_POLICIES).optional();
const runRequest = ofRun.extend({
  caller,
  onUpstreamChange,
  /** The workflow file's absolute path. */
  file: z.string(),
  /** Runs only these and their upstream. Empty is the whole graph. */
  tasks: z.array(z.string()),
  /** What was asked for earlier stays selected, though the run has come to rest. */
  keepSelection: z.boolean().optional(),
  fresh: z.boolean(),
  /** Values for the file's inputs. The others stay as the run has them. */
  inputs: z.record(z.string(), z.string()).optional(),
  /** In place of the file's, until that changes. */
  budget: z
    .object({ usd: z.number().min(0).nullable(), tokens: z.int().min(0).nullable() })
    .optional(),
  /** The workflow that has to be done first, and whose result the tasks start from. */
  after: z.string().optional(),
  /** For the workflow `board`, whose `file` holds its settings. `folder` is absolute. */
  board: z
    .object({ folder: z.string().optional(), maxTasks: z.int().positive().optional() })
    .optional(),
});
/** `folder` is the board's, and absolute. */
const boardExchange = z.object({ caller, folder: z.string(), remote: z.string().optional() });
const objectId = z.string().regex(OBJECT_ID);
const size = { columns: z.int().min(2).max(2000), rows: z.int().min(1).max(2000) };
const ofViewer = z.object({ viewer: z.int() });

/** The parameters of each request. The runner checks every message against them. */
export const requestSchemas = {
  hello: z.object({}),
  doctor: z.object({ caller }),
  shutdown: z.object({ onlyIfIdle: z.boolean().optional() }),
  clean: z.object({ caller }),
  watch: z.object({}),
  status: ofRun,
  statuses: z.object({}),
  history: ofWorkflow,
  fullHistory: ofWorkflow.extend({ task: z.string().optional() }),
  timeline: ofRun,
  preview: runRequest,
  run: runRequest,
  pause: ofRun,
  unpause: ofRun.extend({ caller }),
  stop: ofRun.extend({ task: z.string().optional(), candidate }),
  deselect: ofRun.extend({ tasks: z.array(z.string()) }),
  finish: decision.extend({ whenIdle: z.boolean(), dropBoth: z.boolean().optional() }),
  /** `worktree` is the file as it is there. */
  chooseSide: decision.extend({ path: z.string(), side: z.enum(['ours', 'theirs', 'worktree']) }),
  accept: decision.extend({ commit }),
  revise: decision.extend({ message: z.string().min(1), onUpstreamChange }),
  redo: decision.extend({
    keepResolutions: z.boolean().optional(),
    message: z.string().min(1).optional(),
    onUpstreamChange,
  }),
  skip: decision,
  choose: decision.extend({ onUpstreamChange }),
  /** Without `snapshot`, the task's latest. With the workflow's `file`, the task need not be in a run yet. */
  restore: decision.extend({ snapshot: z.string().optional(), file: z.string().optional() }),
  resume: decision,
  sync: ofRun.extend({
    caller,
    onto: z.string().optional(),
    /** Tasks that have not started also begin from the branch's tip. */
    advance: z.boolean().optional(),
    /** Only this task moves to the tip, with its work. */
    task: z.string().optional(),
    onUpstreamChange,
  }),
  land: ofRun.extend({
    caller,
    squash: z.boolean(),
    /** One commit for each task, and no merge. */
    linear: z.boolean().optional(),
    mark: z.boolean(),
    /** For the merge or the squashed commit. */
    message: z.string().optional(),
    /** Lands only these and their upstream, and the run goes on. */
    tasks: z.array(z.string()).optional(),
    /** Like `tasks`, with every accepted task that has not landed. */
    accepted: z.boolean().optional(),
    /** With `tasks`: the `resultId` that the person saw, by task. Any other is refused. */
    results: z.record(z.string(), z.string().nullable()).optional(),
    result,
    commit,
    /** The checked-out branch that the person saw. Any other is refused. */
    branch: z.string().nullish(),
    check: z.boolean().optional(),
  }),
  /** Without `task`, the whole run. `pr` implies `push`. */
  publish: ofRun.extend({
    caller,
    task: z.string().optional(),
    branch: z.string().optional(),
    push: z.boolean(),
    pr: z.boolean(),
    result,
  }),
  discard: ofRun.extend({ caller }),
  /** The last landing, the last of each of `tasks`, or with `accepted` all landings of tasks. */
  undoLanding: ofRun.extend({
    caller,
    tasks: z.array(z.string()).optional(),
    accepted: z.boolean().optional(),
  }),
  pushBoard: boardExchange,
  fetchBoard: boardExchange,
  changes: ofRun.extend({ task: z.string().optional(), candidate }),
  compare: z.object({ from: objectId, to: objectId }),
  snapshots: ofTask,
  readFile: z.object({ commit: objectId, path: z.string() }),
  log: ofTask,
  followLog: ofLiveTask.extend(ofViewer.shape),
  /** `background`: nobody asked to see it, so it leaves the size to any other viewer. */
  attach: ofLiveTask.extend({ ...ofViewer.shape, ...size, background: z.boolean().optional() }),
  input: ofViewer.extend({ data: z.string() }),
  resize: ofViewer.extend(size),
  /** A person has turned to this viewer, so the terminal takes its size. */
  focus: ofViewer,
  detach: ofViewer,
};

export type Method = keyof typeof requestSchemas;
export type Params<M extends Method> = z.infer<(typeof requestSchemas)[M]>;
