import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { jsonLines, numbers, TASK } from "../support/maps.ts";
import { held } from "../support/wait.ts";

const say = (text: string) => ({ text });

test("piped lines become rows on stdout, --first projects, and -c goes on past a later chat", async () => {
  const world = await openWorld({ scripts: { w: [say("ok")], main: [say("hello")] } });
  const trial = await world.run(["map", "--items", "-", "--first", "2", TASK], { stdin: numbers(5).join("\r\n") });
  expect([
    trial.code,
    jsonLines(trial.stdout)
      .map(({ status }) => status[0])
      .join(""),
  ]).toEqual([0, "ccppp"]);
  expect(trial.stderr).toMatch(/5 items [\s\S]*first requests alone[\s\S]*projected to cost[\s\S]*flotilla map -c/);
  await world.run(["-p", "hello"]);
  expect(await world.run(["map", "-c", "--out", "out.csv"])).toMatchObject({ code: 0, stdout: "" });
  expect([world.read("out.csv").split("\r\n")[5], world.server.requests.length]).toEqual(["4,completed,,ok", 6]);
});

test.each(["SIGINT", "SIGKILL"] as const)("after %s, -c repeats no finished item", async (signal) => {
  const last = held(say("ok"));
  const world = await openWorld({
    scripts: { w: [say("ok")], w3: [last] },
    files: { "list.txt": numbers(6).join("\n") },
  });
  const first = world.start(["map", "--items", "list.txt", "--concurrency", "1", "--out", "out.jsonl", TASK]);
  await last.reached;
  first.child.kill(signal);
  const { code } = await first.exited;
  if (signal === "SIGINT") expect([code, jsonLines(world.read("out.jsonl"))[2].status]).toEqual([130, "completed"]);
  last.release();
  // To look at a map that the user has stopped costs nothing.
  if (signal === "SIGINT") expect((await world.run(["-c", "-p", "/map"])).stdout).toContain("m1 paused");
  expect((await world.run(["map", "-c"])).code).toBe(0);
  expect(world.server.requests.map(({ name }) => name).join()).toBe("w0,w1,w2,w3,w3,w4,w5");
});

test("--first bounds an agent's long map even under a budget, and the main agent is not woken", async () => {
  const main = [{ calls: [["map_task", { task: TASK, items: numbers(60) }]] }, say("noted")];
  const world = await openWorld({ scripts: { main, w: [say("ok")] } });
  await world.run(["-p", "go"]);
  const before = world.server.requests.length;
  expect((await world.run(["map", "-c", "--first", "2", "--budget-tokens", "5m"])).code).toBe(0);
  expect(
    world.server.requests
      .slice(before)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["w3", "w4"]);
});

test("a check that the user typed needs no approval, and its failure is exit code 3", async () => {
  const world = await openWorld({ scripts: { w: [say("ok")] }, files: { "-a b.txt": "", "c.txt": "" } });
  const { code, stdout, stderr } = await world.run([
    "map",
    "--files",
    "*.txt",
    "--check",
    "ls {{item}} | grep a",
    "@@w",
  ]);
  expect([code, jsonLines(stdout).map(({ status }) => status)]).toEqual([3, ["completed", "failed"]]);
  expect(stderr).toMatch(/m1\.1 failed: its check[\s\S]*flotilla map -c --retry/);
});

test("the closing lines say that an item which failed has left changes", async () => {
  const w = [{ calls: [["create_file", { path: "half.txt", content: "" }]] }, { refusal: "No." }];
  const world = await openWorld({ scripts: { w }, files: { "a.txt": "" } });
  const { stderr } = await world.run(["map", "--files", "a.txt", "@@w"]);
  expect(stderr).toContain("1 item changed files and did not complete");
});

test.each([
  [["--files", "a", "b", "task"], "the glob too"],
  [["--files", "*.none", "task"], "No file matches *.none"],
  [["-c"], "no map to go on with"],
])("map %j is refused, and leaves no session", async (words, message) => {
  const world = await openWorld();
  expect(await world.run(["map", ...words])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(world.home, { recursive: true }).join()).not.toContain("journal.db");
});
