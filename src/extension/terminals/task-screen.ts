import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import type { Attachment } from '../../protocol/client';
import { isCandidate } from '../../protocol/status';
import type { TaskTarget } from '../commands/target';
import { log } from '../messages';
import { shortId, tabName } from './tab-name';

const RESET = '\x1bc';
const ENDED = 'This terminal has ended. "Plait: Show Output" has its text.';
/** About a quarter of what the editor was measured to draw. */
const CHARACTERS_PER_MS = 2000;
const MAX_BACKLOG_MS = 50;
const RENAME_AFTER_MS = 1000;

/** A view of one task's terminal, which belongs to the runner. Closing it only detaches. */
export class TaskScreen implements vscode.Pseudoterminal {
  readonly #written = new vscode.EventEmitter<string>();
  readonly #renamed = new vscode.EventEmitter<string>();
  readonly #shortId: string;
  #target: TaskTarget;
  #isOpen = false;
  #size: vscode.TerminalDimensions | null = null;
  /** The editor repeats it after `open`, even if it has told a later size before. */
  #sizeAtCreation: vscode.TerminalDimensions | null = null;
  #attachment: Attachment | null = null;
  #attaching = false;
  /** Whether a person turned to it before it was attached. */
  #focusPending = false;
  #drawnAt = 0;
  #saidEnded = false;

  readonly onDidWrite = this.#written.event;
  readonly onDidChangeName = this.#renamed.event;

  constructor(target: TaskTarget) {
    this.#target = target;
    const { task, run } = target;
    this.#shortId = isCandidate(task)
      ? `${task.number}: ${shortId(task.task, run.tasks)}`
      : shortId(task.id, run.tasks);
  }

  get target(): TaskTarget {
    return this.#target;
  }

  get name(): string {
    const { task, workflow } = this.#target;
    return tabName(this.#shortId, task, workflow.name);
  }

  update(target: TaskTarget): void {
    const before = this.name;
    this.#target = target;
    if (this.name !== before) this.#renamed.fire(this.name);
    void this.#attach();
  }

  /** A person has turned to it, so the shared terminal takes this window's size. */
  focus(): void {
    this.#focusPending = !this.#attachment;
    this.#attachment?.focus();
  }

  open(size: vscode.TerminalDimensions = { columns: 100, rows: 30 }): void {
    if (!this.#size) this.setDimensions(size);
    this.#sizeAtCreation = size;
    this.#isOpen = true;
    // Shortly after this returns, the editor puts back the name that it was created with.
    setTimeout(() => this.#renamed.fire(this.name), RENAME_AFTER_MS);
    void this.#attach();
  }

  close(): void {
    this.#isOpen = false;
    this.#attachment?.detach();
    this.#attachment = null;
  }

  handleInput(data: string): void {
    this.#attachment?.input(data);
  }

  setDimensions(size: vscode.TerminalDimensions): void {
    if (size === this.#sizeAtCreation) return;
    this.#size = { columns: Math.max(2, size.columns), rows: Math.max(1, size.rows) };
    this.#attachment?.resize(this.#size.columns, this.#size.rows);
  }

  /** If the task is between two terminals this fails, and its next change tries again. */
  async #attach(): Promise<void> {
    const target = this.#target;
    const runner = target.workflow.project.currentRunner;
    const size = this.#isOpen ? this.#size : null;
    if (!size || this.#attachment || this.#attaching) return;
    if (!target.task.live) this.#sayEnded();
    if (!runner || !target.task.live) return;
    this.#saidEnded = false;
    const viewing = { prefix: RESET, ended: false };
    this.#attaching = true;
    try {
      const attachment = await runner.attach(
        { workflow: target.workflow.name, task: target.task.id, ...size, background: true },
        {
          write: (data) => {
            const text = viewing.prefix + data;
            viewing.prefix = '';
            return this.#write(text);
          },
          ended: () => {
            viewing.ended = true;
            this.#attachment = null;
            void this.#attach();
          },
        },
      );
      if (!viewing.ended) this.#attachment = attachment;
      if (!this.#isOpen) this.close();
      else if (this.#size && this.#size !== size) this.setDimensions(this.#size);
      if (this.#focusPending) this.focus();
    } catch (error) {
      log.debug(explain(error));
    }
    this.#attaching = false;
    if (this.#target !== target) await this.#attach();
  }

  /** An agent clears its screen when it leaves, which would look as if its work were gone. */
  #sayEnded(): void {
    const { state } = this.#target.task;
    if (this.#saidEnded || state === 'running' || state === 'waiting') return;
    this.#saidEnded = true;
    this.#written.fire(`\r\n\x1b[0;2m${ENDED}\x1b[0m\r\n`);
  }

  /** The editor never says that it is behind, so a flood is paced; the runner then repaints. */
  async #write(data: string): Promise<void> {
    this.#written.fire(data);
    this.#drawnAt = Math.max(this.#drawnAt, Date.now()) + data.length / CHARACTERS_PER_MS;
    const backlogMs = this.#drawnAt - Date.now();
    if (backlogMs > MAX_BACKLOG_MS) await delay(backlogMs);
  }
}
