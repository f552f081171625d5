// The user's folder: paths, locks, reading, searching, atomic changes and shell jobs.
import type { Files } from "./files.ts";
import type { Jobs } from "./jobs.ts";
import type { Places } from "./places.ts";

export * from "./edit.ts";
export * from "./files.ts";
export * from "./git.ts";
export * from "./jobs.ts";
export * from "./locks.ts";
export * from "./pages.ts";
export * from "./places.ts";
export * from "./search.ts";
export * from "./sections.ts";
export { missing, statOfFile } from "./versions.ts";

export interface Workspace {
  places: Places;
  files: Files;
  jobs: Jobs;
}
