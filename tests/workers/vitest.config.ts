// The tests that need a Temporal server on the PATH. `npm run test:workers` runs them, and `npm test` does not.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/workers/*.test.ts"],
    globalSetup: ["tests/workers/support/sdk.mjs"],
    setupFiles: ["tests/support/scrub-environment.ts"],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 120_000,
    expect: { poll: { interval: 20, timeout: 40_000 } },
    isolate: false,
    maxWorkers: 3,
  },
});
