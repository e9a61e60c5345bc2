/** What the graph editor's webview and the extension say to each other. */
import * as z from 'zod/mini';
import type { GraphEdit, Placement } from '../workflow/edits/graph-edit';
import { WORK_KINDS, type AgentName, type Diagnostic, type Instruction } from '../workflow/model';
import type { PartialWorkflow } from '../workflow/partial-workflow';
import type { TaskStatus } from './status';

const id = z.string().check(z.minLength(1));
const edge = { from: id, to: id };
const change = z.object({ path: z.array(z.string()).check(z.minLength(1)), value: z.json() });

const graphEdit = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('add-task'), id, dependencies: z.array(id), dependents: z.array(id) }),
  z.object({ kind: z.literal('remove'), tasks: z.array(id), edges: z.array(z.object(edge)) }),
  z.object({ kind: z.literal('connect'), ...edge }),
  z.object({ kind: z.literal('insert-on-edge'), id, ...edge }),
  z.object({ kind: z.literal('duplicate'), copies: z.array(z.object({ of: id, id })) }),
  z.object({ kind: z.literal('rename'), from: id, to: id }),
  z.object({ kind: z.literal('set-fields'), task: z.nullable(id), changes: z.array(change) }),
]);

/** The run and the result that a button was drawn for. */
const shown = z.object({ runNumber: z.int(), result: z.nullable(z.string()) });
export type Shown = z.infer<typeof shown>;

/** The fields of which a task has exactly one. */
export type WorkKind = Instruction['kind'];

/** An edit on its way to the document. */
export interface EditRequest {
  type: 'edit';
  /** Counts up from 1 after each `ready`. */
  number: number;
  edit: GraphEdit;
  /** Names the field, if the edit is a keystroke. The next keystroke there replaces it. */
  typingIn: string | null;
}

/** What only one kind of source can answer. */
export type SourceMessage =
  | { type: 'show-text'; line: number; column: number }
  /** Not an edit, since it is the board that gives the task its id. */
  | { type: 'create'; subject: string; placement: Placement }
  | { type: 'open-file'; file: string }
  /** Not an edit yet, since the person is asked what becomes of the task's text. */
  | { type: 'change-work'; task: string; to: WorkKind };

export type WebviewMessage =
  /** The page has loaded, or loaded again after being hidden, and knows nothing. */
  | { type: 'ready' }
  | EditRequest
  /** The person may be about to save or leave, so held keystrokes must be written now. */
  | { type: 'flush' }
  /** VS Code's own undo or redo, but only after the edits that were sent before it. */
  | { type: 'history'; step: 'undo' | 'redo' }
  /** `command` is one of Plait's, without its `plait.` prefix. */
  | { type: 'command'; command: string; task?: string; shown?: Shown }
  | SourceMessage
  | { type: 'pick-connection'; task: string; side: 'upstream' | 'downstream' };

export const webviewMessage: z.ZodMiniType<WebviewMessage> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({
    type: z.literal('edit'),
    number: z.int().check(z.positive()),
    edit: graphEdit,
    typingIn: z.nullable(z.string()),
  }),
  z.object({ type: z.literal('flush') }),
  z.object({ type: z.literal('history'), step: z.enum(['undo', 'redo']) }),
  z.object({
    type: z.literal('command'),
    command: z.string(),
    task: z.optional(id),
    shown: z.optional(shown),
  }),
  z.object({
    type: z.literal('show-text'),
    line: z.int().check(z.positive()),
    column: z.int().check(z.positive()),
  }),
  z.object({
    type: z.literal('create'),
    subject: z.string(),
    placement: z.union([
      z.object({ dependencies: z.array(id), dependents: z.array(id) }),
      z.object({ on: z.object(edge) }),
    ]),
  }),
  z.object({ type: z.literal('open-file'), file: z.string() }),
  z.object({ type: z.literal('change-work'), task: id, to: z.enum(WORK_KINDS) }),
  z.object({
    type: z.literal('pick-connection'),
    task: id,
    side: z.enum(['upstream', 'downstream']),
  }),
]);

export type HostMessage =
  | { type: 'setup'; setup: GraphSetup }
  /** `handled` is the number of the last edit that the text reflects, or that was refused. */
  | { type: 'document'; document: GraphDocument; handled: number }
  /** `tasks` holds only those that changed, unless `whole` is set. */
  | { type: 'run'; run: RunProgress | null; tasks: TaskProgress[]; whole: boolean }
  | { type: 'outdated'; tasks: { id: string; why: string }[] }
  | { type: 'refused'; why: string }
  /** `inspect` also moves the focus to the main field. */
  | { type: 'select'; tasks: string[]; inspect?: boolean }
  /** Follows the document that has the change. The task may have no text of that kind yet. */
  | { type: 'work-changed'; task: string; to: WorkKind }
  | { type: 'perform'; action: MenuAction };

/** The items of the context menu that edit the graph. They act on the selection. */
export type MenuAction =
  'add' | 'rename' | 'duplicate' | 'remove' | 'add-dependency' | 'add-dependent';

export interface GraphSetup {
  uri: string;
  name: string;
  /** The agent of a task for which the file names none; null if that depends on PATH. */
  preferredAgent: AgentName | null;
  /** How the manifest presents each command, so that the graph and the tree agree. */
  commands: Partial<Record<string, { title: string; icon: string }>>;
}

export interface GraphDocument {
  /** While the text is `broken`, the last one that could be read. */
  workflow: PartialWorkflow;
  broken: boolean;
  diagnostics: Diagnostic[];
  /** Set for the task board, whose tasks have the fields `title` (the subject), `description` and their settings. */
  board?: BoardGraphInfo;
}

export interface BoardGraphInfo {
  taskViews: BoardTaskView[];
  /** `file` is null if the whole board cannot be read. */
  problems: { file: string | null; task?: string; message: string }[];
}

export interface BoardTaskView {
  id: string;
  group: 'proposed' | 'ready' | 'in-progress' | 'blocked' | 'completed';
  /** Its owner and lease, or what blocks it. */
  note: string;
  /** Whether the current board run holds it or completed it, so that the run has its exact state. */
  inRun: boolean;
  commands: string[];
}

export interface RunProgress {
  shown: Shown;
  /** Its state, for people. */
  stateText: string;
  /** Landed or discarded, so that nothing in it waits for the person. */
  closed: boolean;
  commands: string[];
}

export type TaskProgress = Pick<
  TaskStatus,
  | 'id'
  | 'state'
  | 'overridden'
  | 'landed'
  | 'agent'
  | 'message'
  | 'lastMessage'
  | 'workedMs'
  | 'workingSince'
> & {
  /** Its state and reason, for people. */
  stateText: string;
  warnings: string[];
  findings: { heading: string; text: string }[];
  /** How much it has changed and what its agent is doing. Empty unless it is at work. */
  workSoFar: string;
  /** A sentence for each task that it would conflict with. */
  forecast: string[];
  candidates: (TaskProgress & { label: string })[];
  /** The tasks of its `forEach`, which its card stands for. */
  items: (TaskProgress & { label: string })[];
  /** Where its result was published, for people, and whether that is still its result. */
  published?: { text: string; current: boolean };
  shown: Shown;
  /** The commands that apply to it now. */
  commands: string[];
};
