// A map on a real model, killed halfway and continued: see docs/evaluation.md.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { writeFiles } from "./workspace.mjs";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const MODULES = fileURLToPath(new URL("../node_modules", import.meta.url));
const COUNT = 50;
/** Most packages are MIT, so without a limit one answer would be right nearly everywhere. */
const MOST_OF_ONE_LICENCE = 12;
const EXCERPT = 400;

const LICENCES = `0BSD AGPL-3.0 Apache-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause CC0-1.0 GPL-2.0 GPL-3.0 ISC LGPL-3.0
  MIT MPL-2.0 Unlicense other`.split(/\s+/);
const SCHEMA = {
  type: "object",
  properties: { licence: { type: "string", enum: LICENCES } },
  required: ["licence"],
  additionalProperties: false,
};
// The number tells identical texts apart in the server's log.
const TASK = "Name the licence that this file starts with, by its SPDX identifier.\n\nFile {{number}}:\n{{text}}";

/** Those at the top of node_modules that declare one licence and have one licence file. */
function installedPackages() {
  const inScope = (name) =>
    name[0] === "@" ? readdirSync(join(MODULES, name)).map((each) => `${name}/${each}`) : name;
  const names = readdirSync(MODULES).filter((name) => name[0] !== ".");
  return names.flatMap(inScope).flatMap((name) => {
    const read = (file) => readFileSync(join(MODULES, name, file), "utf8");
    const files = readdirSync(join(MODULES, name)).filter((file) => /^licen[cs]e/i.test(file));
    const declared = files.length === 1 && JSON.parse(read("package.json")).license;
    if (typeof declared !== "string" || declared.includes(" ")) return [];
    return { name, declared, text: read(files[0]).replace(/\s+/g, " ").trim().slice(0, EXCERPT) };
  });
}

function choose(packages, seed) {
  const rank = ({ name }) => createHash("sha256").update(`${seed} ${name}`).digest("hex");
  const taken = {};
  return packages
    .toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1))
    .filter(({ declared }) => {
      taken[declared] = (taken[declared] ?? 0) + 1;
      return taken[declared] <= MOST_OF_ONE_LICENCE;
    })
    .slice(0, COUNT);
}

/** The rows that `flotilla map` prints. It is killed once there are `killAt`. */
async function map(folder, args, killAt = Infinity) {
  const child = spawn(process.execPath, [CLI, "map", "--config", resolve(options.config), ...args], {
    cwd: join(folder, "workspace"),
    env: { ...process.env, FLOTILLA_HOME: join(folder, "home") },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const rows = [];
  for await (const line of createInterface({ input: child.stdout }))
    if (rows.push(JSON.parse(line)) === killAt) child.kill("SIGKILL");
  await closed;
  return rows;
}

/** How often each item's number is in a request, from that byte of the log on. */
function requestsIn(log, start) {
  const lines = readFileSync(log).subarray(start).toString().split("\n");
  const numbers = lines.flatMap((line) => /"messages".*?File (\d+):/.exec(line)?.[1] ?? []);
  return (index) => numbers.filter((number) => Number(number) === index).length;
}

const options = new Command("node eval/licences.mjs")
  .requiredOption("--config <file>", "a settings file that names the model")
  .option("--seed <text>", "decides which packages are chosen", "1")
  .option("--server-log <file>", "a log with one line for each request's body, to count the requests for each item")
  .parse()
  .opts();

const packages = choose(installedPackages(), options.seed);
const folder = mkdtempSync(join(tmpdir(), "flotilla-licences-"));
writeFiles(join(folder, "workspace"), {
  "schema.json": JSON.stringify(SCHEMA),
  "items.jsonl": packages.map(({ text }, number) => JSON.stringify({ number, text })).join("\n"),
});
const logStart = options.serverLog && readFileSync(options.serverLog).length;
const flags = ["--items", "items.jsonl", "--agent", "answer", "--schema", "schema.json", "--concurrency", "2"];
const before = await map(folder, [...flags, TASK], Math.ceil(packages.length / 2));
const rows = await map(folder, ["-c"]);
writeFiles(folder, { "rows.jsonl": rows.map((row) => JSON.stringify(row)).join("\n") });

const results = packages.map((each, index) => ({ ...each, named: rows[index]?.output?.licence ?? "no answer" }));
const score = (some) => `${some.filter(({ declared, named }) => declared === named).length} of ${some.length}`;
console.log(`${score(results)} agree with package.json.`);
for (const licence of new Set(results.map(({ declared }) => declared).sort()))
  console.log(`  ${licence}: ${score(results.filter(({ declared }) => declared === licence))}`);
for (const { name, declared, named } of results)
  if (declared !== named) console.log(`${name} declares ${declared}, and the model said ${named}.`);
console.log(`${before.length} items had finished at the kill.`);
if (options.serverLog) {
  const countOf = requestsIn(options.serverLog, logStart);
  const odd = packages.flatMap((_, index) => (countOf(index) === 1 ? [] : `item ${index}, ${countOf(index)} times`));
  console.log(`The server was asked once for each item${odd.length > 0 ? `, except: ${odd.join("; ")}` : ""}.`);
}
console.log(`The session and the rows are in ${folder}`);
