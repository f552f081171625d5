import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { LONG_RUN_FLAGS } from "./tests/support/quick-start.ts";

/** The helpers that start the command, or replay a run from every crash point. */
const SLOW_HELPERS = /\/support\/(cli|chat|terminal|crash-points)\.ts"/;

/** The tests of the engine and the protocol that import no slow helper. Those of engine/remote all start processes. */
const quick = readdirSync(new URL("tests", import.meta.url), { recursive: true, encoding: "utf8" })
  .map((path) => `tests/${path.replaceAll("\\", "/")}`)
  .filter((path) => /^tests\/(engine(?!\/remote)|protocol)\/.*\.test\.ts$/.test(path))
  .filter((path) => !SLOW_HELPERS.test(readFileSync(new URL(path, import.meta.url), "utf8")));

/** The quick files go last, to fill the gaps at the end. A project of their own would start every worker again. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => Number(quick.some((path) => moduleId.endsWith(path)));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "quick" ? quick : ["tests/**/*.test.ts"],
    exclude: ["tests/workers/**"],
    sequence: { sequencer: SlowFirst },
    globalSetup: ["tests/support/quick-start.ts"],
    setupFiles: ["tests/support/scrub-environment.ts"],
    // The built library is tested as Node loads it.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    expect: { poll: { interval: 10, timeout: 20_000 } },
    // Files share a process, so that the library is loaded and compiled once. No test may mock a module.
    isolate: false,
    execArgv: LONG_RUN_FLAGS,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    // Many tests wait on child processes and timers, so more workers than cores pays off.
    maxWorkers: 4,
  },
}));
