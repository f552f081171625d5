import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Jobs } from "../../src/engine/workspace/jobs.ts";
import { newFleet } from "../support/fleet-state.ts";
import { scratchFolders } from "../support/library.ts";

test("a command does nothing until its start is in the journal, where recovery can find it", async () => {
  const { cwd, home } = scratchFolders();
  const hasRun = () => existsSync(join(cwd, "ran"));
  const seen: Record<string, boolean> = {};
  const jobs = new Jobs({
    state: { ...newFleet().state, cwd },
    envFor: () => ({ PATH: process.env.PATH }),
    wrap: () => Promise.reject(new Error("no sandbox here")),
    watcher: { before: async () => ({}), watch() {}, async after() {} },
    logFolder: home,
    commit([{ type }]) {
      // A slow disk. The thread is blocked, as it is in a real commit.
      if (type === "job_started") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      seen[type] = hasRun();
    },
  });
  await (await jobs.start({ agent: "main", command: ": > ran", background: false })).ended;
  expect(seen).toEqual({ job_started: false, job_ended: true });
});
