// A map on workers: how it speeds up, what passes through the store and Temporal, and what an item costs.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setup as installSdk } from "../../tests/workers/support/sdk.mjs";
import { cpu } from "./cpu.mjs";
import { long } from "./long.mjs";
import { speedup } from "./speedup.mjs";
import { checkpoints, transfers } from "./store.mjs";

export const WORKERS = new Map(Object.entries({ speedup, store: [transfers, checkpoints], long, cpu }));

/** Skips the part on a machine that has no Temporal. */
export const withTemporal = (part) => () => {
  if (!(process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, "temporal")))) {
    console.error("Workers: skipped, since temporal is not on the PATH. conda-forge has it as temporalio-cli.");
    return [];
  }
  installSdk();
  return part();
};
