export interface ChangedFile {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  path: string;
  oldPath: string | null;
  /** By its content or its attributes, or because it is too large to compare by lines. */
  binary: boolean;
  /** In lines. Both are 0 for a binary file. */
  insertions: number;
  deletions: number;
  /** Null on the side where it does not exist. */
  before: FileVersion | null;
  after: FileVersion | null;
}

export interface FileVersion {
  /** As git writes it: one of `FILE_MODES`. */
  mode: string;
  /** The id of its content, or of a submodule's commit. */
  object: string;
  /** In bytes. Null for a submodule. */
  size: number | null;
}

export const FILE_MODES = {
  file: '100644',
  executable: '100755',
  link: '120000',
  submodule: '160000',
};
