// A Temporal server, a store and workers. Each machine has a home and a folder of its own.
import { spawn } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { RUNTIME } from "../../tests/workers/support/sdk.mjs";
import { kill, startTemporal } from "../../tests/workers/support/temporal.mjs";
import { CLI } from "../environment.mjs";
import { withServer } from "../scratch.mjs";
import { createWorld, LOCAL } from "../terminal/world.mjs";
import { range } from "../workload.mjs";
import { childNamed } from "./processes.mjs";

const STORE_PROBE = new URL("store-probe.mjs", import.meta.url).href;
const START_MS = 60_000;
const SETTINGS = { permissions: { mode: "all" }, subagents: { maxPerTurn: 100_000 } };

/** One machine alone, with no `workers` setting. */
export const withoutCluster = (work) =>
  withServer(new URL("server.mjs", import.meta.url), (setup) =>
    work({ ...setup, workers: [], nodeFlags: [], createMachine: () => createWorld(setup, LOCAL, SETTINGS) }),
  );

/** The work begins once every worker takes work. If it `isProbed`, all that passes the store is noted in `storeLog`. */
export const withCluster = ({ workerCount, slots, isProbed = false }, work) =>
  withoutCluster(async (setup) => {
    const [store, storeLog, home] = ["store", "store.jsonl", "temporal"].map((name) => join(setup.scratch, name));
    for (const folder of [store, home]) mkdirSync(folder);
    const temporal = await startTemporal(home);
    const nodeFlags = isProbed ? ["--import", STORE_PROBE] : [];
    function createMachine() {
      const { cwd, env } = createWorld(setup, LOCAL, { ...SETTINGS, workers: { address: temporal.address, store } });
      symlinkSync(RUNTIME, join(env.HOME, ".flotilla/runtime"));
      return { cwd, env: { ...env, BENCH_STORE: store, BENCH_STORE_LOG: storeLog } };
    }
    const workers = [];
    try {
      const args = [...nodeFlags, CLI, "worker", "--slots", String(slots)];
      for (const _ of range(workerCount))
        workers.push(spawn(process.execPath, args, { ...createMachine(), stdio: ["ignore", "ignore", "pipe"] }));
      await Promise.all(workers.map(untilTakingWork));
      const temporalPid = childNamed("temporal");
      return await work({ ...setup, workers, nodeFlags, createMachine, temporal, temporalPid, storeLog });
    } finally {
      await Promise.all(workers.map(kill));
      await temporal.down();
    }
  });

/** Its log flows on afterwards, so that a full pipe cannot hold it up. */
const untilTakingWork = (worker) =>
  new Promise((resolve, reject) => {
    let log = "";
    const fail = () => reject(new Error(`A worker did not start:\n${log}`));
    setTimeout(fail, START_MS).unref();
    worker.once("close", fail);
    worker.stderr.on("data", function listen(chunk) {
      log += chunk;
      if (!log.includes(" takes work ")) return;
      worker.stderr.off("data", listen);
      resolve();
    });
  });
