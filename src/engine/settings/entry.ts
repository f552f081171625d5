// One value read from a source of settings, such as a file or the environment.
import type { Environment } from "./settings.ts";

export interface Entry {
  path: string[];
  value: unknown;
  source: string;
  /** It names a variable that was not expanded, so its value is unchecked. */
  awaitsVariable: boolean;
}

export interface Source {
  name: string;
  /** For `${NAME}`. Without it such text stays as it is. */
  env?: Environment;
  warn(text: string): void;
}
