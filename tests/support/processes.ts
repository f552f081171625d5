import { spawnSync } from "node:child_process";

/** A process that nobody has reaped is still listed, in state Z. */
export const isAlive = (pid: string | number) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);
