// What `auto` comes to here. Container limits count.
import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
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
  // macOS counts its file cache as used, so its figure is always near zero.
  const memory = process.platform === "darwin" ? totalmem() / 2 : process.availableMemory();
  return autoConcurrency(Math.min(availableParallelism(), share > 0 ? share : Infinity), memory);
}
