// The test that needs root, to give each worker a network of its own. `npm run test:workers:netns` runs it.
import { defineConfig } from "vitest/config";
import workers from "../vitest.config.ts";

export default defineConfig({ test: { ...workers.test, include: ["tests/workers/netns/*.test.ts"] } });
