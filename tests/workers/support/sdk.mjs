// Installs Temporal's SDK as a user would, once for all tests and benchmarks. Their homes link to it.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const HOME = inProject("node_modules/.cache/flotilla-workers");

export const RUNTIME = `${HOME}/runtime`;

/** npm needs the developer's own environment to reach its registry. */
export function setup() {
  const env = { ...process.env, FLOTILLA_HOME: HOME };
  execFileSync(process.execPath, [inProject("dist/cli.js"), "worker", "--install"], {
    env,
    stdio: ["ignore", "ignore", 2],
  });
}
