// Bundles the browser app into dist/web.
import { relative, resolve } from "node:path";
import { build } from "vite";

/** Resolves with the files that it took code from. */
export async function buildApp() {
  // Under a test runner this is "test", which would bundle React's development build.
  process.env.NODE_ENV = "production";
  const { output } = await build({
    root: "src/surfaces/web/app",
    configFile: false,
    logLevel: "warn",
    build: {
      outDir: resolve("dist/web"),
      emptyOutDir: false,
      // The first versions with light-dark() and AbortSignal.any().
      target: ["chrome123", "firefox124", "safari17.5"],
      modulePreload: { polyfill: false },
      reportCompressedSize: false,
      rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
    },
  });
  return output.flatMap(({ moduleIds = [] }) => moduleIds).map((id) => relative(".", id.replace(/^\0/, "")));
}
