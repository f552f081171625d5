// Bundles the simulation with the engine's source, and runs it in a scratch folder with an empty environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Most of the time would otherwise go on waiting for the disk to flush. */
const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/** Keeps the run to about one core, with less time spent collecting garbage. */
const LEAN_V8 = ["--single-threaded-gc", "--min-semi-space-size=32", "--max-semi-space-size=32"];

const HOOKED_SQLITE = inRepository("tests/simulation/sqlite.ts");

const nativePackages = {
  name: "native-packages",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^@[\w-]+\/(sqlite|ripgrep|sandbox-runtime)\b/ }, ({ path, importer }) =>
      path.endsWith("sqlite") && importer !== HOOKED_SQLITE
        ? { path: HOOKED_SQLITE }
        : { path: createRequire(import.meta.url).resolve(path), external: true },
    ),
};

/** No run here is long enough to reach a second checkpoint otherwise. */
const FREQUENT_CHECKPOINTS = {
  file: "src/engine/journal/journal.ts",
  from: "Math.max(EVENTS_BETWEEN_CHECKPOINTS, size / CHECKPOINT_BYTES_AN_EVENT)",
  to: "40",
};

/** Changes the source as it is loaded, never on disk. */
const mutating = ({ file, from, to }) => ({
  name: "mutant",
  setup: (plugin) =>
    plugin.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      if (path !== inRepository(file)) return undefined;
      const pieces = readFileSync(path, "utf8").split(from);
      if (pieces.length !== 2) throw new Error(`${file} must hold this exactly once, so update the mutant: ${from}`);
      return { contents: pieces.join(to), loader: "ts" };
    }),
});

/** With `onOutput`, the output is also passed on as it comes. */
export async function simulate({ first = 1, count, traces = false, mutant, onOutput }) {
  const scratch = mkdtempSync(join(SCRATCH, "flotilla-simulation-"));
  try {
    const outfile = join(scratch, "simulation.mjs");
    await build({
      entryPoints: [inRepository("tests/simulation/main.ts")],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      target: "node20",
      loader: { ".md": "text" },
      define: { FLOTILLA_VERSION: '"simulated"' },
      banner: {
        js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
      },
      plugins: [nativePackages, mutating(FREQUENT_CHECKPOINTS), ...(mutant ? [mutating(mutant)] : [])],
      logLevel: "silent",
    });
    const child = spawn(process.execPath, [...LEAN_V8, outfile, JSON.stringify({ first, count, traces })], {
      env: { HOME: scratch, TMPDIR: scratch, TZ: "UTC" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
      onOutput?.(text);
    });
    const [code] = await once(child, "close");
    return { passed: code === 0, output };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
