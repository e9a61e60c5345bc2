import type { HostMessage, SourceMessage } from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import type { PartialWorkflow } from '../../workflow/partial-workflow';

/** Where a graph editor's tasks come from and its edits go: a workflow's document, or the board. */
export interface GraphSource {
  readonly partial: PartialWorkflow;
  /** Those that its graph may run besides a run's, without their `plait.` prefix. */
  readonly commands?: readonly string[];
  /** Posts the tasks. `handled` is the number of the webview's last edit that has been dealt with. */
  send(handled: number): void | Promise<void>;
  /** Returns why not, if it cannot. */
  apply(edit: GraphEdit): Promise<string | null>;
  receive(message: SourceMessage): Promise<void>;
  dispose(): void;
}

/** What a source can ask of its editor. */
export interface SourceHost {
  post: (message: HostMessage) => void;
  /** Applies the keystrokes that are being held back. */
  flush: () => Promise<void>;
}
