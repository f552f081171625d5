// One value read from a source of settings, such as a file or the environment.
import type { Environment } from "./settings.ts";

export interface Entry {
  path: string[];
  value: unknown;
  source: string;
  /** It names a variable that was not expanded, so its value is unchecked. */
  awaitsVariable: boolean;
  /** How a review of trust shows it, where its path and value would not do. */
  shown?: string;
}

export interface Source {
  name: string;
  /** For `${NAME}`. Without it such text stays as it is. */
  env?: Environment;
  warn(text: string): void;
}

/** What became of a file, or of a part of one. `text` follows the file's name. */
export interface FileNote {
  file: string;
  text: string;
  /** Something is not loaded, and that is no choice of the user's. */
  isProblem: boolean;
}
