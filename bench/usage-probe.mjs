// Preloaded into every contender, so that all are measured alike. The figures cover its threads, not its children.
import { writeFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const usageFile = process.env.BENCH_USAGE_FILE;

if (isMainThread) process.on("exit", () => writeFileSync(usageFile, JSON.stringify(process.resourceUsage())));
