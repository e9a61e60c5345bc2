/** `to` depends on `from`. */
export interface Edge {
  from: string;
  to: string;
}

/** Where a new task goes in the graph. */
export type Placement = { dependencies: string[]; dependents: string[] } | { on: Edge };

export interface FieldChange {
  /** Canonical keys, such as `['defaults', 'agent']`. */
  path: string[];
  /** Null removes the field. */
  value: unknown;
}

/** One gesture in the graph editor. */
export type GraphEdit =
  | {
      kind: 'add-task';
      id: string;
      dependencies: string[];
      dependents: string[];
    }
  | { kind: 'remove'; tasks: string[]; edges: Edge[] }
  | ({ kind: 'connect' } & Edge)
  | ({ kind: 'insert-on-edge'; id: string } & Edge)
  | { kind: 'duplicate'; copies: { of: string; id: string }[] }
  | { kind: 'rename'; from: string; to: string }
  /** A null `task` means the workflow's own fields. */
  | { kind: 'set-fields'; task: string | null; changes: FieldChange[] };
