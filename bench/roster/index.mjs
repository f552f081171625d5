// What a large page costs the event loop, and what many agent files or skills cost start-up.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scrubbedEnvironment } from "../environment.mjs";
import { withServer } from "../scratch.mjs";
import { median } from "../statistics.mjs";
import { check, show } from "../targets.mjs";
import { range } from "../workload.mjs";
import { agentPath, FILE_COUNT, measureManyFiles, skillPath } from "./many-files.mjs";

const ROUNDS = 5;
const STALL_MS = 100;
const START_RATIO = 1.2;

function readPage({ server, scratch }, env = {}) {
  const home = mkdtempSync(join(scratch, "home-"));
  const args = [join(import.meta.dirname, "reader.mjs"), server.baseUrl];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: home, env: { ...scrubbedEnvironment(home), ...env } }));
}

/** Of a session with no hooks that makes a tool call and answers. V8's coverage lists the scripts that it has loaded. */
function hookCodeLoaded(setup) {
  const folder = mkdtempSync(join(setup.scratch, "coverage-"));
  readPage(setup, { NODE_V8_COVERAGE: folder });
  const loaded = readdirSync(folder)
    .flatMap((name) => JSON.parse(readFileSync(join(folder, name), "utf8")).result)
    .filter(({ url }) => /^file:.*\/dist\//.test(url))
    .map(({ url }) => readFileSync(new URL(url), "utf8"));
  if (loaded.length === 0) throw new Error("The coverage lists no script of Flotilla's.");
  return loaded.filter((code) => code.includes("stop_hook_active")).join("").length;
}

async function checkFiles(setup, what, pathOf) {
  console.error(`Roster: ${FILE_COUNT} ${what}`);
  const { bareMs, crowdedMs, ratio } = await measureManyFiles(setup, pathOf);
  return [
    check(`First frame with ${FILE_COUNT} ${what} / with none`, ratio, START_RATIO, 2),
    show("  with them, ms", crowdedMs, 0),
    show("  with none, ms", bareMs, 0),
  ];
}

export const checkRoster = () =>
  withServer(new URL("server.mjs", import.meta.url), async ({ server, scratch }) => {
    console.error("Roster: a 2 MB page");
    const reads = range(ROUNDS).map(() => readPage({ server, scratch }));
    return [
      check("Longest stall while a 2 MB page is read, ms", Math.max(...reads.map((read) => read.stallMs)), STALL_MS, 0),
      show("  reading it, ms", median(reads.map((read) => read.readMs)), 0),
      ...(await checkFiles({ server, scratch }, "agent files", agentPath)),
      ...(await checkFiles({ server, scratch }, "skills and commands", skillPath)),
      check("Code for running hooks that a session with none loads, bytes", hookCodeLoaded({ server, scratch }), 0, 0),
    ];
  });
