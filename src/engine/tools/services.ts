// What the built-in tools are made with.

import type { Fleet } from "../fleet/index.ts";
import type { GitHub } from "../github/index.ts";
import type { Web } from "../web/index.ts";
import type { Workspaces } from "../workspace/index.ts";

export interface ToolServices extends Pick<Workspaces, "pathsOf" | "blobs" | "files" | "jobs" | "hasSandbox"> {
  web: Web;
  github: GitHub;
  fleet: Fleet;
  hasWorkers: boolean;
}
