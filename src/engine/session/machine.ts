// What `auto` comes to here. Container limits count.

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { freeMemory } from "../os/index.ts";
import { autoConcurrency } from "../policy/index.ts";

function cgroup(file: string): string {
  try {
    return readFileSync(`/sys/fs/cgroup/${file}`, "utf8").trim();
  } catch {
    return "";
  }
}

export function machineConcurrency(): number {
  // Node 20 does not count a CPU quota.
  const [quota, period] = (
    cgroup("cpu.max") || `${cgroup("cpu/cpu.cfs_quota_us")} ${cgroup("cpu/cpu.cfs_period_us")}`
  ).split(" ");
  const share = Number(quota) / Number(period);
  return autoConcurrency(Math.min(availableParallelism(), share > 0 ? share : Infinity), freeMemory());
}
