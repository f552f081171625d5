// A run starts Node hundreds of times, and much of each start goes on compiling the same code.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A short process then hardly collects garbage. */
const V8_FLAGS = ["--min-semi-space-size=32"];

const IS_NODE_20 = process.version.startsWith("v20.");

/** For a process that runs much code a few hundred times, which V8 would otherwise optimize for no gain. */
export const LONG_RUN_FLAGS = [
  ...V8_FLAGS,
  "--initial-old-space-size=256",
  IS_NODE_20 ? "--interrupt-budget=1000000" : "--invocation-count-for-turbofan=30000",
];

/** Vitest's global setup. An empty snapshot holds Node's own modules, compiled for these flags. */
export function setup() {
  const folder = mkdtempSync(join(tmpdir(), "flotilla-compiled-"));
  const [script, snapshot] = [join(folder, "empty.cjs"), join(folder, "node.blob")];
  writeFileSync(script, "");
  execFileSync(process.execPath, [...V8_FLAGS, `--snapshot-blob=${snapshot}`, "--build-snapshot", script], { env: {} });
  process.env.VITEST_NODE_SNAPSHOT = snapshot;
  return () => rmSync(folder, { recursive: true, force: true });
}

/** Node's arguments for a child that starts sooner. Without the setup above, nothing is cached. */
export function quickStart() {
  const snapshot = process.env.VITEST_NODE_SNAPSHOT;
  return snapshot ? [...V8_FLAGS, `--snapshot-blob=${snapshot}`] : V8_FLAGS;
}
