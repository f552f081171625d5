import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** The helpers that start the command, or replay a run from every crash point. */
const SLOW_HELPERS = /\/support\/(cli|chat|terminal|crash-points)\.ts"/;

/** The tests of the engine and the protocol that import no slow helper. Those of engine/remote all start processes. */
const quick = readdirSync(new URL("tests", import.meta.url), { recursive: true, encoding: "utf8" })
  .map((path) => `tests/${path.replaceAll("\\", "/")}`)
  .filter((path) => /^tests\/(engine(?!\/remote)|protocol)\/.*\.test\.ts$/.test(path))
  .filter((path) => !SLOW_HELPERS.test(readFileSync(new URL(path, import.meta.url), "utf8")));

export default defineConfig({
  test: {
    // They start in the order of their names, so the quick files fill the gaps at the end.
    projects: [
      {
        extends: true,
        test: { name: "e2e", include: ["tests/**/*.test.ts"], exclude: [...quick, "tests/workers/**"] },
      },
      { extends: true, test: { name: "quick", include: quick } },
    ],
    setupFiles: ["tests/support/scrub-environment.ts"],
    // The built library is tested as Node loads it.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    expect: { poll: { interval: 10, timeout: 20_000 } },
    // Files share a process, so that the library is loaded and compiled once. No test may mock a module.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    // Many tests wait on child processes and timers, so more workers than cores pays off.
    maxWorkers: 4,
  },
});
