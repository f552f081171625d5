// One map from a fresh starter, and the check that its work was done once.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkRows } from "../map/harness.mjs";
import { ANSWERS, TASK } from "../map/workload.mjs";
import { runCli } from "../scale/harness.mjs";
import { range } from "../workload.mjs";
import { childrenCpuMs, cpuMs } from "./processes.mjs";
import { countOf, pathOf, textOf } from "./workload.mjs";

const TIMEOUT_MS = 1_800_000;

/** It runs on the workers, if there are any. Items with no `calls` are of the kind `answer`, and get no workspace. */
export async function runMap(cluster, { count, calls, fileCount = 0, latencyMs = 0, flags = [] }) {
  const { server, scratch, workers, nodeFlags } = cluster;
  const world = cluster.createMachine();
  const [items, rows] = ["items.txt", "rows.jsonl"].map((name) => join(world.cwd, "..", name));
  writeFileSync(items, `${range(count).join("\n")}\n`);
  if (fileCount > 0) writeRepository(world, fileCount);
  await server.ask({ script: { calls, latencyMs } });
  const args = [
    ...["map", "--items", items, "--out", rows, ...flags],
    ...(workers.length > 0 ? ["--workers"] : []),
    ...(calls.length === 0 ? ["--agent", "answer"] : []),
  ];

  const before = cpuOf(cluster);
  const { wallSeconds, peakMiB } = await runCli({ world, scratch }, [...args, TASK], {
    nodeFlags,
    timeout: TIMEOUT_MS,
  });
  const cpu = Object.fromEntries(Object.entries(cpuOf(cluster)).map(([name, ms]) => [name, ms - before[name]]));

  const requests = await server.ask({});
  checkRequests(requests, count * (calls.length + 1));
  await checkRows(rows, count, ANSWERS.short);
  for (const file of range(fileCount))
    if (readFileSync(join(world.cwd, pathOf(file)), "utf8") !== textOf(file, file < count ? countOf("edit", calls) : 0))
      throw new Error(`${pathOf(file)} is not as the map should have left it`);
  return { wallSeconds, peakMiB, cpuMs: cpu, requests };
}

function writeRepository(world, fileCount) {
  for (const file of range(fileCount)) {
    const path = join(world.cwd, pathOf(file));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, textOf(file));
  }
  for (const args of [["init"], ["add", "."], ["commit", "-m", "All"], ["gc"]])
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.test", ...args], { ...world, stdio: "pipe" });
}

/** The starter is the only child of this process that ends during a map. */
const cpuOf = ({ workers, temporalPid }) => ({
  starter: childrenCpuMs(process.pid),
  workers: workers.reduce((sum, { pid }) => sum + cpuMs(pid), 0),
  temporal: temporalPid ? cpuMs(temporalPid) : 0,
});

function checkRequests(requests, expected) {
  const steps = new Set(requests.map(({ part, step }) => `${part} ${step}`)).size;
  if (requests.length !== expected || steps !== expected)
    throw new Error(`The map made ${requests.length} requests for ${steps} steps, instead of ${expected}`);
}
