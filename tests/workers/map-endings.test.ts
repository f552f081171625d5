// A remote map has to come to an end, whatever its items wait for.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { jsonLines, numbers, TASK } from "../support/maps.ts";
import { gate } from "../support/wait.ts";
import { calling } from "../support/wired.ts";
import { openCluster } from "./support/cluster.ts";

const run = (command: string) => calling(["run_command", { command }]);
const indexOf = ({ name }: { name: string }) => Number(name.slice(1));
const list = (length: number) => ({ "list.txt": numbers(length).join("\n") });
const MAP = ["map", "--workers", "--items", "list.txt", "--out", "out.jsonl"];

test.each([
  ["meet an outage", { fault: "rate-limit", retryAfterSeconds: 100_000 }, [], 3],
  ["fail with the paths of a slower one", { fault: "no-credit" }, ["--paths", "out"], 3],
])("twelve items that %s do not leave the last one waiting", async (_, fault, options, code) => {
  const slow = gate();
  function w(request) {
    if (indexOf(request) > 0) return slow.before(fault)();
    slow.open();
    return request.step === 0 ? run("sleep 4") : { text: "ok" };
  }
  const settings = { subagents: { outageTimeout: "1s" } };
  const { starter, addWorker } = await openCluster({ scripts: { w }, files: list(13), settings });
  await addWorker({ slots: 14 });
  expect((await starter.run([...MAP, ...options, TASK])).code).toBe(code);
});

/** Of three items with the same paths, the first fails, the second is slow, and the third completes. */
async function withSlowItem() {
  const slow = gate();
  const w = (request) =>
    [() => ({ fault: "no-credit" }), slow.before({ text: "ok" })][indexOf(request)]?.() ?? { text: "ok" };
  const { addWorker, openLibrary } = await openCluster({ scripts: { w }, files: { a: "a" }, lostAfter: "3s" });
  const worker = await addWorker();
  const session = await openLibrary();
  await session.map({ task: TASK, items: numbers(3), paths: ["out"], remote: true });
  await expect.poll(() => worker.process.stderr.match(/ (completed|failed) /g)?.length).toBe(2);
  return { slow, session };
}

test("a halted map whose items share paths goes on", async () => {
  const { slow, session } = await withSlowItem();
  await session.command("/halt");
  slow.open();
  await session.command("/map resume m1");
  expect(await session.settle()).toMatchObject({ maps: [{ completed: 2, failed: 1 }] });
});

test("a retry calls back a map whose items share paths", async () => {
  const { slow, session } = await withSlowItem();
  await expect.poll(() => session.command("/map items m1")).toContain("failed");
  const retry = session.command("/map retry m1");
  slow.open();
  await retry;
  expect(await session.settle()).toMatchObject({ maps: [{ completed: 2, failed: 1 }] });
});

test("an undo takes back what a stopped map had still to merge", async () => {
  const rest = gate();
  function w(request) {
    if (request.step === 0) return calling(["create_file", { path: `out/${request.name}`, content: "x" }]);
    return indexOf(request) === 0 ? { text: "ok" } : rest.before({ text: "ok" })();
  }
  const { starter, addWorker, openLibrary } = await openCluster({ scripts: { w }, files: { a: "a" } });
  const worker = await addWorker();
  const session = await openLibrary();
  await session.map({ task: TASK, items: numbers(3), remote: true });
  await expect.poll(() => existsSync(join(starter.cwd, "out/w0"))).toBe(true);
  await session.close();
  rest.open();
  await expect.poll(() => worker.process.stderr.match(/ completed /g)?.length).toBe(3);
  const again = await openLibrary({ resume: session.id });
  await again.command("/map stop m1");
  await again.command("/agents undo m1");
  await again.settle();
  expect(numbers(3).filter((item) => existsSync(join(starter.cwd, `out/w${item}`)))).toEqual([]);
});

test("a retry resolves a conflict, and an item whose worktree is gone fails alone", async () => {
  const w = (request) =>
    request.step === 0
      ? run(`echo ${request.name} > a`)
      : /markers/.test(request.latest)
        ? run("echo both > a")
        : { text: "ok" };
  const { starter, addWorker } = await openCluster({ scripts: { w }, files: { a: "a\n", ...list(3) } });
  await addWorker();
  expect((await starter.run([...MAP, TASK])).code).toBe(3);
  const kept = globSync("**/worktrees/*", {
    cwd: starter.home,
    dot: true,
    onlyDirectories: true,
    absolute: true,
    expandDirectories: false,
  });
  expect(kept).toHaveLength(2);
  rmSync(kept[0], { recursive: true });
  expect((await starter.run(["map", "-c", "--retry"])).code).toBe(3);
  const reasons = jsonLines(starter.read("out.jsonl")).flatMap(({ reason }) => reason ?? []);
  expect([reasons, starter.read("a")]).toEqual([[expect.stringContaining("is gone")], "both\n"]);
});
