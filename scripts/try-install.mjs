// Installs the package outside the checkout, from a tarball and from a git URL, and runs a fleet and the web app with each.
import { equal, match } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scrubbedEnvironment } from "../bench/environment.mjs";
import { withServer } from "../bench/scratch.mjs";
import { ANSWER, PROMPT, writeWorkspace } from "../bench/workload.mjs";

const ROOT = join(import.meta.dirname, "..");
const AGENT_COUNT = 3;

const npm = (...args) =>
  execFileSync("npm", [...args, "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd: ROOT,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });

// A git URL is packed first: npm races with itself when it builds one during a global install.
const SOURCES = { "a tarball": ["--ignore-scripts"], "a git URL": [`git+${pathToFileURL(ROOT)}`] };

async function tryInstalled(source, { server, scratch }) {
  const [prefix, cwd] = [join(scratch, "prefix"), join(scratch, "workspace")];
  const tarball = npm("pack", "--pack-destination", scratch, ...source)
    .trim()
    .split("\n")
    .at(-1);
  npm("install", "--global", "--prefix", prefix, join(scratch, tarball));
  writeWorkspace(cwd, AGENT_COUNT);
  mkdirSync(join(scratch, ".flotilla"));
  const settings = { model: "local/big", providers: { local: { baseUrl: server.baseUrl } } };
  writeFileSync(join(scratch, ".flotilla/config.yaml"), JSON.stringify(settings));
  const [flotilla, options] = [
    join(prefix, "bin/flotilla"),
    { cwd, env: scrubbedEnvironment(scratch), stdio: ["ignore", "pipe", "inherit"] },
  ];

  const result = JSON.parse(
    String(execFileSync(flotilla, ["-p", "--json", PROMPT], options))
      .trim()
      .split("\n")
      .at(-1),
  );
  equal(result.text, ANSWER);
  equal(result.agents.filter(({ status }) => status === "completed").length, AGENT_COUNT);

  const web = spawn(flotilla, ["web", "--port", "0"], options);
  try {
    const link = new URL(/http:\S+/.exec(await once(web.stdout, "data"))[0]);
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(link)).text());
    match((await fetch(new URL(script, link))).headers.get("content-type"), /javascript/);
    const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
    equal((await (await fetch(new URL("/api/sessions", link), { headers })).json())[0].id, result.sessionId);
  } finally {
    web.kill();
    await once(web, "exit");
  }
}

for (const [name, source] of Object.entries(SOURCES)) {
  await withServer(new URL("../bench/server/main.mjs", import.meta.url), (setup) => tryInstalled(source, setup), [
    AGENT_COUNT,
    Infinity,
  ]);
  console.log(`Installed from ${name}: a fleet ran, and the web app is served.`);
}
