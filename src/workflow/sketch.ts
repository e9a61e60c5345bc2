/** The file as written, even while it has errors. Plain JSON data, without defaults. */
export interface Sketch {
  /** By canonical key, without `tasks`. */
  fields: Record<string, unknown>;
  /** In file order. A task without a usable id, or with an earlier task's, is left out. */
  tasks: SketchTask[];
}

export interface SketchTask {
  id: string;
  /** May name tasks that do not exist, and may form a cycle. */
  dependencies: string[];
  /** By canonical key, without `id` and `dependencies`. */
  fields: Record<string, unknown>;
  line: number;
}
