// What Linux knows of running processes.
import { readFileSync } from "node:fs";

const MS_A_TICK = 10;

const read = (pid, name) => readFileSync(`/proc/${pid}/${name}`, "utf8");

function timesOf(pid) {
  const stat = read(pid, "stat");
  const [user, system, childUser, childSystem] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15)
    .map((ticks) => ticks * MS_A_TICK);
  return { own: user + system, children: childUser + childSystem };
}

/** That of the children which have ended, and of theirs. */
export const childrenCpuMs = (pid) => timesOf(pid).children;

/** Its own and its ended children's. */
export const cpuMs = (pid) => Object.values(timesOf(pid)).reduce((sum, each) => sum + each);

export const peakMiB = (pid) => /VmHWM:\s*(\d+)/.exec(read(pid, "status"))[1] / 1024;

export const childNamed = (name) =>
  read(process.pid, `task/${process.pid}/children`)
    .trim()
    .split(" ")
    .find((pid) => read(pid, "comm").trim() === name);
