import type { BoardPicture, GraphSetup } from '../../src/protocol/graph-messages';
import type { Editing } from '../canvas/model';
import type { SendEdit } from '../workflow/editing';
import type { Frame } from '../workflow/use-frame';
import type { BoardCard } from './cards';

export interface BoardInspection {
  setup: GraphSetup;
  board: BoardPicture;
  cards: ReadonlyMap<string, BoardCard>;
  frame: Frame;
  editing: Editing | null;
  send: SendEdit;
  /** Whether the board has taken every edit that was sent. */
  settled: boolean;
}
