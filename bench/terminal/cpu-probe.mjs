// Preloaded into the command: at each SIGUSR2 it notes the CPU time of all its threads so far, in microseconds.
import { appendFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const file = new URL(import.meta.url).searchParams.get("file");

function note() {
  const { user, system } = process.cpuUsage();
  appendFileSync(file, `${user + system}\n`);
}

if (isMainThread) process.on("SIGUSR2", note);
