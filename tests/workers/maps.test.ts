// A map on workers: leaving it, collecting it, and ending it.
import { expect, test } from "vitest";
import { jsonLines, numbers, TASK } from "../support/maps.ts";
import { eventually, gate, never } from "../support/wait.ts";
import { calling, mapping, names } from "../support/wired.ts";
import { openCluster, WAIT_MS } from "./support/cluster.ts";

const list = (length: number) => ({ "list.txt": numbers(length).join("\n") });
const MAP = ["map", "--workers", "--items", "list.txt", "--out", "out.jsonl"];
const ANSWERS = [...MAP, "--agent", "answer"];
const indexOf = ({ name }: { name: string }) => Number(name.slice(1));
const writing = (request) =>
  request.step === 0 ? calling(["create_file", { path: `out/${request.name}`, content: "x" }]) : { text: "ok" };
const statusesIn = (text: string) => jsonLines(text).map(({ status }) => status);

test("a detached map goes on, its changes wait in the store, and -c merges them and cleans up", async () => {
  const { starter, addWorker, requests, store, git } = await openCluster({ scripts: { w: writing }, files: list(12) });
  const left = await starter.run([...MAP, "--detach", TASK]);
  expect([left.code, left.stderr]).toEqual([0, expect.stringContaining("flotilla map -c collects it")]);
  const worker = await addWorker();
  await expect.poll(() => worker.process.stderr.match(/ completed /g)?.length).toBe(12);
  expect(git("status", "--short", "out")).toBe("");
  expect((await starter.run(["map", "-c"])).code).toBe(0);
  const rows = jsonLines(starter.read("out.jsonl"));
  expect(rows).toMatchObject(
    numbers(12).map((item) => ({ item, status: "completed", files: [`out/w${item}`], worker: worker.name })),
  );
  expect([requests().length, await store.keys(), starter.read("out/w11")]).toEqual([24, [], "x"]);
  await starter.json("-c", "/agents undo m1");
  expect(git("status", "--short", "out")).toBe("");
});

test("--stop collects what has finished and ends the rest, and -c then repeats no finished item", async () => {
  let isStuck = true;
  const w = (request) => (isStuck && indexOf(request) >= 5 ? never() : { text: "ok" });
  const { starter, addWorker, requests, store } = await openCluster({ scripts: { w }, files: list(20) });
  await addWorker({ slots: 2 });
  await starter.run([...ANSWERS, "--detach", "--concurrency", "2", TASK]);
  await expect.poll(() => requests().length).toBe(7);
  const stopped = await starter.run(["map", "-c", "--stop"]);
  expect([stopped.code, stopped.stderr]).toEqual([3, expect.stringContaining("5 completed, 15 pending")]);
  expect([statusesIn(starter.read("out.jsonl")).lastIndexOf("completed"), await store.keys()]).toEqual([4, []]);
  isStuck = false;
  expect((await starter.run(["map", "-c"])).code).toBe(0);
  expect(requests().length).toBe(22);
});

test("Ctrl+C pauses it on the workers too", async () => {
  const third = gate();
  const w = (request) => (indexOf(request) === 3 ? third.before({ text: "ok" })() : { text: "ok" });
  const { starter, addWorker, requests } = await openCluster({ scripts: { w }, files: list(30) });
  const worker = await addWorker({ slots: 1 });
  const first = starter.start([...ANSWERS, TASK]);
  await third.reached;
  first.child.kill("SIGINT");
  expect((await first.exited).code).toBe(130);
  const made = requests().length;
  third.open();
  await expect.poll(() => worker.process.stderr).toContain("m1.3 completed");
  // Another map queues behind this one's items, so by its end they have all had their turn.
  starter.write("one.txt", "x");
  const [session] = /[\da-f]{8}(?= m1)/.exec(worker.process.stderr);
  await starter.run(["map", "--workers", "--items", "one.txt", "--agent", "answer", "@@w99 {{item}}"]);
  expect(requests().length).toBe(made + 1);
  expect((await starter.run(["map", "--resume", session])).code).toBe(0);
  expect(requests().length).toBe(31);
});

test("a terminal that closes leaves it running", async () => {
  const { starter, addWorker, requests } = await openCluster({ scripts: { w: [{ text: "ok" }] }, files: list(3) });
  const first = starter.start([...ANSWERS, TASK]);
  await expect.poll(() => first.stderr).toContain("No worker");
  first.child.kill("SIGHUP");
  await first.exited;
  await addWorker();
  await expect.poll(() => requests().length).toBe(3);
});

test("failures in a row hold it up while its starter is off, and a retry runs them again", async () => {
  let isBroken = true;
  const w = () => (isBroken ? { fault: "no-credit" } : { text: "ok" });
  const { starter, addWorker, requests, temporal } = await openCluster({ scripts: { w }, files: list(300) });
  await starter.run([...ANSWERS, "--detach", TASK]);
  await addWorker({ slots: 2 });
  const [{ execution }] = await eventually(
    async () => (await temporal.cli("workflow", "list")).length > 0 && temporal.cli("workflow", "list"),
  );
  const isAtRest = async () =>
    !(await temporal.cli("workflow", "describe", "--workflow-id", execution.workflowId)).pendingActivities;
  await eventually(async () => requests().length >= 10 && (await isAtRest()), WAIT_MS);
  const failed = requests().length;
  expect(failed).toBeLessThan(60);
  const paused = await starter.run(["map", "-c"]);
  expect([paused.code, paused.stderr]).toEqual([3, expect.stringMatching(/The map paused: \d+ items failed in a row/)]);
  const before = requests().length;
  isBroken = false;
  expect((await starter.run(["map", "-c", "--retry"])).code).toBe(0);
  expect([before < 80, requests().length - before]).toEqual([true, 300]);
});

test("--first runs only so many, an unfit item fails alone, and items with the same paths are merged in turn", async () => {
  const files = {
    "list.jsonl": numbers(5)
      .map((n) => JSON.stringify(n === "2" ? { n } : { n, dir: "out" }))
      .join("\n"),
  };
  const { starter, addWorker, requests } = await openCluster({ scripts: { w: writing }, files });
  await addWorker();
  const args = [
    "map",
    "--workers",
    "--items",
    "list.jsonl",
    "--paths",
    "{{dir}}",
    "--out",
    "out.jsonl",
    "--first",
    "4",
  ];
  await starter.run([...args, "@@w{{n}} go"]);
  expect(statusesIn(starter.read("out.jsonl"))).toEqual(["completed", "completed", "failed", "completed", "pending"]);
  await starter.run(["map", "-c"]);
  expect([statusesIn(starter.read("out.jsonl")).at(-1), starter.read("out/w4")]).toEqual(["completed", "x"]);
  expect(requests().length).toBe(8);
});

test("an agent's map gives it one result", async () => {
  const main = [calling(mapping(names("w", 5), { remote: true })), { text: "Noted." }];
  const { starter, addWorker, requests } = await openCluster({ scripts: { main, w: [{ text: "ok" }] } });
  await addWorker();
  expect((await starter.json("go")).maps).toMatchObject([{ status: "completed", completed: 5 }]);
  expect([requests().length, starter.from("main").at(-1).latest]).toEqual([
    5,
    expect.stringContaining("Items: 5 completed"),
  ]);
});
