import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Diagnostic } from '../../workflow/model';
import { markerOf } from './documents';

/**
 * A collection that is set only when something has changed. Setting it makes VS Code cancel a
 * request for quick fixes that is under way, and answer "No code actions available".
 */
export class Markers implements vscode.Disposable {
  readonly #collection: vscode.DiagnosticCollection;
  readonly #shown = new Map<string, { diagnostics: Diagnostic[]; version: number | undefined }>();

  constructor(name: string) {
    this.#collection = vscode.languages.createDiagnosticCollection(name);
  }

  /** An edit moves the marks on the screen, so those of another `version` are set again. */
  show(file: string, diagnostics: Diagnostic[] = [], version?: number): void {
    const next = diagnostics.length > 0 ? { diagnostics, version } : undefined;
    if (isDeepStrictEqual(next, this.#shown.get(file))) return;
    if (next) this.#shown.set(file, next);
    else this.#shown.delete(file);
    this.#collection.set(vscode.Uri.file(file), next && diagnostics.map(markerOf));
  }

  dispose(): void {
    this.#collection.dispose();
  }
}
