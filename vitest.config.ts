import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    setupFiles: ["tests/support/scrub-environment.ts"],
    // The built library is tested as Node loads it.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    // Most tests wait on child processes and timers, so more workers than cores pays off.
    maxWorkers: 3,
  },
});
