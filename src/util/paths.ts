/** A path, as rules and claims see it. */
export interface ResolvedPath {
  /** Absolute, with symlinks resolved. */
  real: string;
  /** Absolute, as it was written. */
  written: string;
  /** The real path relative to the workspace, or absolute if it is outside. */
  name: string;
  outside: boolean;
  /** It was written as a path of the parent's, and stands for the worktree's copy. */
  isMirrored?: boolean;
}

/** A folder counts as in itself. Links are not followed. */
export const isIn = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
