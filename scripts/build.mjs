// Bundles src/ into dist/. With --if-stale it first installs what is missing, and does nothing if no input has changed.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { crc32 } from "node:zlib";
import { DEFERRED, deferring, nativeAbort, usedZod } from "./bundle-plugins.mjs";
import { noticesFor } from "./notices.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Their output goes to stderr, which leaves stdout to the program that runs after the build.
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

// A global install from a git URL runs this script without the development dependencies.
const isMissingTools = !existsSync("node_modules/esbuild");
if (
  isMissingTools ||
  (process.argv.includes("--if-stale") &&
    changedAt("package-lock.json") > changedAt("node_modules/.package-lock.json") + 5000)
) {
  console.error("Installing and building Flotilla, once. It takes up to a minute.");
  run("npm", "ci", "--global=false", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
}

const inputs = ["src", "scripts"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .concat("package.json", "package-lock.json");
if (process.argv.includes("--if-stale") && inputs.every((path) => changedAt(path) < changedAt("dist/types/index.d.ts")))
  process.exit();

const { build } = await import("esbuild");
const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const folds = inputs
  .filter((path) => /^src\/protocol\/.*\.ts$/.test(path))
  .sort()
  .map((path) => readFileSync(path, "utf8"));
rmSync("dist", { recursive: true, force: true });
const options = {
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // These hold native code, or find their files by their own path.
  external: Object.keys(dependencies)
    .filter((name) => /sqlite|ripgrep|sandbox-runtime|sharp/.test(name))
    .concat("#deferred/*"),
  loader: { ".md": "text" },
  define: { FLOTILLA_VERSION: JSON.stringify(version), FLOTILLA_FOLDS: String(crc32(folds.join(""))) },
  // Bundled CommonJS packages call require.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  legalComments: "none",
  // Less to compile at the start. Names stay, for the sake of stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // Its build for Node is CommonJS, of which nothing can be left out.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  metafile: true,
  logLevel: "warning",
};
const { buildApp } = await import("./build-app.mjs");
const [inApp, ...bundles] = await Promise.all([
  buildApp(),
  build({
    ...options,
    entryPoints: {
      cli: "src/cli/index.ts",
      daemon: "src/cli/daemon.ts",
      teammate: "src/cli/teammate.ts",
      index: "src/index.ts",
    },
    outdir: "dist",
    plugins: [deferring, usedZod, nativeAbort],
  }),
  // The page reader runs in a worker thread. Built apart, it splits no chunk that start-up loads.
  build({ ...options, entryPoints: ["src/engine/web/reader/index.ts"], outdir: "dist/reader" }),
  // Temporal's own bundler takes it from here, on the machine that has the SDK.
  build({
    ...options,
    entryPoints: ["src/engine/cluster/workflow/workflow.ts"],
    outfile: "dist/workflow.cjs",
    external: ["@temporalio/workflow"],
    format: "cjs",
    splitting: false,
    banner: {},
  }),
  ...DEFERRED.map((name) =>
    build({
      ...options,
      stdin: { contents: `module.exports = require("${name}");`, resolveDir: "." },
      outfile: `dist/deferred/${name}.cjs`,
      format: "cjs",
      splitting: false,
      banner: {},
    }),
  ),
]);
const { buildPrices } = await import("./build-prices.mjs");
const bundled = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor([...bundled, ...inApp, buildPrices()]));
run(
  process.execPath,
  "node_modules/typescript/bin/tsc",
  "--noEmit",
  "false",
  "--emitDeclarationOnly",
  "--noCheck",
  "--outDir",
  "dist/types",
);
