// What many ended sessions cost the commands that list them or look for the latest.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../environment.mjs";
import { median } from "../statistics.mjs";
import { range } from "../workload.mjs";
import { checkGrowth, mapInTurn, runCli, withWorkload } from "./harness.mjs";

const ROUNDS = 5;
const WARM_UP_POLLS = 5;
const POLLS = 50;
const FIGURES = {
  list: "flotilla sessions",
  reopen: "flotilla -c -p /cost",
  poll: "the web app's poll for sessions",
};

export async function sessions(scaled) {
  const sizes = [30, 1000].map(scaled);
  const runs = await mapInTurn(sizes, (size) =>
    withWorkload("none", 0, async (setup) => {
      execFileSync(process.execPath, [join(import.meta.dirname, "fill-home.mjs"), size], setup.world);
      return {
        list: await commandMs(setup, ["sessions"]),
        reopen: await commandMs(setup, ["-c", "-p", "/cost"]),
        poll: await pollMs(setup),
      };
    }),
  );
  return Object.entries(FIGURES).flatMap(([figure, label]) => {
    const cpu = runs.map((run) => run[figure]);
    return checkGrowth(`CPU of ${label}`, sizes, cpu, { limit: 2, unit: "ms", digits: 1 });
  });
}

const commandMs = async (setup, args) =>
  median(await mapInTurn(range(ROUNDS), async () => (await runCli(setup, args)).cpuSeconds * 1000));

async function pollMs({ world, scratch }) {
  const file = join(scratch, "cpu.txt");
  const probe = new URL(`../terminal/cpu-probe.mjs?${new URLSearchParams({ file })}`, import.meta.url);
  const server = spawn(process.execPath, ["--import", probe.href, CLI, "web", "--port", "0"], {
    ...world,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");

  async function cpuMs() {
    writeFileSync(file, "");
    server.kill("SIGUSR2");
    while (!readFileSync(file, "utf8")) await sleep(5);
    return Number(readFileSync(file, "utf8")) / 1000;
  }

  try {
    const link = new URL(/http:\S+/.exec(await Promise.race([once(server.stdout, "data"), exited]))[0]);
    await mapInTurn(range(WARM_UP_POLLS), () => poll(link));
    const before = await cpuMs();
    await mapInTurn(range(POLLS), () => poll(link));
    return ((await cpuMs()) - before) / POLLS;
  } finally {
    server.kill();
    await exited;
  }
}

/** The request of `refreshSessions` in src/surfaces/web/app/shell/sessions.ts. Keep the two alike. */
async function poll(link) {
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}`, "content-type": "application/json" };
  const response = await fetch(`${link.origin}/api/sessions`, { headers });
  const body = await response.text();
  if (!response.ok) throw new Error(`The poll for sessions was answered with ${response.status}: ${body}`);
}
