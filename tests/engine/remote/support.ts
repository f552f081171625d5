// A main agent that starts a background session, and a look at that session's process.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { reactingTo } from "../../support/chat.ts";
import { openWorld, type WorldOptions } from "../../support/cli.ts";
import { eventually } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";

/** The mark comes late, so that the starter's label for it does not carry it. */
const TASK = "It's $(touch pwned) time to migrate all of the data, from first to last. @@away";

export const starting = (more = {}) => calling(["start_session", { task: TASK, ...more }]);
export const ASKING = calling(["ask_user", { question: "WHICH-REGION?" }]);

/** The processes that have a session of that home open in the background or in a pane. */
export function processesOf({ home }: { home: string }) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [command, environment] = ["cmdline", "environ"].map((name) =>
        readFileSync(join("/proc", pid, name), "utf8"),
      );
      return /\0[^\0]*\/(daemon|teammate)\.js\0/.test(command) && environment.includes(home) ? Number(pid) : [];
    } catch {
      return [];
    }
  });
}

export async function openStarter(options: WorldOptions = {}, start = starting()) {
  const world = await openWorld({ ...options, scripts: { main: reactingTo({ go: start }), ...options.scripts } });
  onTestFinished(() => {
    for (const pid of processesOf(world)) process.kill(pid, "SIGKILL");
  });
  return {
    ...world,
    noneLeft: () => eventually(() => processesOf(world).length === 0),
    async killSession() {
      const [pid] = processesOf(world);
      process.kill(pid, "SIGKILL");
      await eventually(() => !processesOf(world).includes(pid));
    },
  };
}
