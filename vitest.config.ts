import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    setupFiles: ["tests/support/scrub-environment.ts"],
    testTimeout: 60_000,
    // Most tests wait on child processes and timers, so more workers than cores pays off.
    maxWorkers: 3,
  },
});
