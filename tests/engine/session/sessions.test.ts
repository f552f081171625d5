// Sessions on disk: ownership, crashes, and journals that cannot be used.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { journalPath, stored } from "../../support/journal.ts";
import { isAlive } from "../../support/processes.ts";
import { eventually } from "../../support/wait.ts";

const say = (text: string) => ({ text });
const delegate = (name: string) => ["delegate_task", { task: `@@${name} go`, description: `job ${name}` }];

async function worldWithCommandRunning() {
  const command = "echo $$ >> pids.txt; sleep 60";
  const world = await openWorld({
    scripts: {
      main: [{ calls: [delegate("w")] }, say("noted")],
      w: [{ calls: [["run_command", { command }]] }, ({ latest }) => say(latest)],
    },
    settings: { permissions: { mode: "all" } },
  });
  const run = world.start(["--json", "-p", "go"]);
  const pid = await eventually(() => stored(world.home, "job_started").length > 0 && world.read("pids.txt").trim());
  return { world, run, pid };
}

test("after kill -9, -c ends the orphaned command and does not repeat it", async () => {
  const { world, run, pid } = await worldWithCommandRunning();
  run.child.kill("SIGKILL");
  await run.exited;
  expect(isAlive(pid)).toBe(true);

  expect((await world.json("-c")).agents).toMatchObject([
    { status: "completed", result: expect.stringContaining("Outcome unknown") },
  ]);
  expect(isAlive(pid)).toBe(false);
  expect(world.read("pids.txt")).toBe(`${pid}\n`);
});

test("after kill -9, -c ends what a finished command left running", async () => {
  const world = await openWorld({
    scripts: {
      main: [
        { calls: [["run_command", { command: "sleep 60 >/dev/null 2>&1 & echo $! > pid.txt" }]] },
        { calls: [["run_command", { command: "sleep 60" }]] },
        say("done"),
      ],
    },
    settings: { permissions: { mode: "all" } },
  });
  const run = world.start(["--json", "-p", "go"]);
  await eventually(() => stored(world.home, "job_started").length === 2);
  run.child.kill("SIGKILL");
  await run.exited;
  const pid = world.read("pid.txt").trim();
  expect(isAlive(pid)).toBe(true);

  expect(await world.json("-c")).toMatchObject({ code: 0 });
  expect(isAlive(pid)).toBe(false);
});

test.each(["SIGINT", "SIGTERM"])("%s exits 130, ends the commands, and leaves the work for -c", async (signal) => {
  const { world, run, pid } = await worldWithCommandRunning();
  run.child.kill(signal);
  expect(await run.exited).toMatchObject({ code: 130, stderr: expect.stringContaining("flotilla -c -p") });
  expect(isAlive(pid)).toBe(false);
  expect(await world.json("-c")).toMatchObject({ code: 0, agents: [{ status: "completed" }] });
});

test("a live session is refused to a second process, but can be listed and exported", async () => {
  const { world, pid } = await worldWithCommandRunning();
  expect(await world.run(["-c", "-p", "hello"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already open in another Flotilla process"),
  });
  const [, id] = /\n([0-9a-f-]{36}) .* open /.exec((await world.run(["sessions"])).stdout);
  expect((await world.run(["export", id.slice(0, 8)])).stdout).toMatch(/## a1: job w.*`run_command` \(not finished\)/s);
  expect(isAlive(pid)).toBe(true);
});

test("-c takes this folder's latest session, and --resume any, in its own workspace", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] }, files: { "other/a.txt": "" } });
  await world.json("first");
  const second = await world.json("second");
  const elsewhere = await world.json("third", "--cwd", "other");
  expect((await world.json("more", "-c")).sessionId).toBe(second.sessionId);
  await world.json("/bg pwd > where.txt", "--resume", elsewhere.sessionId.slice(0, 8));
  expect(world.read("other/where.txt")).toBe(`${world.cwd}/other\n`);
  expect((await world.run(["sessions"])).stdout).toMatch(/third\n.*second\n.*first\n$/);
});

function alter(path: string, sql: string) {
  const database = new DatabaseSync(path);
  database.exec(sql);
  database.close();
}

test.each([
  ["is not a database", (path) => writeFileSync(path, "garbage ".repeat(1000)), "damaged"],
  ["is empty", (path) => writeFileSync(path, ""), "damaged"],
  ["is cut short", (path) => writeFileSync(path, readFileSync(path).subarray(0, 5000)), "damaged"],
  [
    "has an event changed",
    (path) => alter(path, "UPDATE events SET fact = replace(fact, 'hello', 'jello')"),
    "checksum",
  ],
  ["has an event missing", (path) => alter(path, "DELETE FROM events WHERE seq = 5"), "event 5 is missing"],
  ["is from a newer version", (path) => alter(path, "PRAGMA user_version = 99"), "Upgrade Flotilla"],
])("a journal that %s is refused and left as it is", async (_, spoil, message) => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  await world.json("hello");
  spoil(journalPath(world.home));
  const before = readFileSync(journalPath(world.home));
  expect(await world.run(["-c", "-p", "again"])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(readFileSync(journalPath(world.home)).equals(before)).toBe(true);
  expect((await world.run(["sessions"])).code).toBe(0);
  expect(world.server.requests).toHaveLength(1);
});

test("when the disk fills up the run stops, and -c finishes it with no effect doubled", async () => {
  const STEPS = 12;
  const w = ({ step }) =>
    step < STEPS ? { calls: [["run_command", { command: `echo ${step} >> log.txt` }]] } : say("all done");
  const world = await openWorld({
    scripts: { main: [{ calls: [delegate("w")] }, say("noted")], w },
    settings: { permissions: { mode: "all" } },
  });
  // A limit on the size of files fails the journal's writes as a full disk does.
  const cli = join(import.meta.dirname, "../../../dist/cli.js");
  const child = spawn("bash", ["-c", 'ulimit -f 200; exec "$@"', "bash", process.execPath, cli, "-p", "go"], {
    cwd: world.cwd,
    env: world.env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect(code).toBe(1);
  expect(stderr.join("")).toMatch(/Cannot write the journal.*flotilla -c/);

  expect((await world.json("-c")).agents).toMatchObject([
    { status: "completed", result: "all done", steps: STEPS + 1 },
  ]);
  const lines = world.read("log.txt").trim().split("\n");
  expect(lines).toEqual([...new Set(lines)]);
  expect(lines.length).toBeGreaterThanOrEqual(STEPS - 1);
});
