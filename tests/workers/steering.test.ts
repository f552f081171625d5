// Steers, pauses, stops, questions and approvals cross machines, once each.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { count } from "../support/library.ts";
import { eventually, gate, held, never } from "../support/wait.ts";
import { calling } from "../support/wired.ts";
import { openCluster, WAIT_MS } from "./support/cluster.ts";

const run = (command: string) => calling(["run_command", { command }]);
const remote = (name: string) => ({ task: `@@${name} do your part`, remote: true });
const ASKING = calling(["ask_user", { question: "WHICH-REGION?" }]);

test("a steer is read once, a pause frees the slot, and the agent goes on with its files", async () => {
  const first = held(run("echo one > made.txt; sleep 1"));
  const w = [first, run("cat made.txt"), { text: "done" }];
  const { addWorker, openLibrary, requests, starter } = await openCluster({ scripts: { w, other: [{ text: "ok" }] } });
  await addWorker({ slots: 1 });
  const session = await openLibrary();
  const { result } = await session.delegate(remote("w"));
  await first.reached;
  await expect.poll(() => session.report().agents[0].status).toBe("running");
  await session.steer("a1", "GO-LEFT");
  await session.command("/agents pause a1");
  first.release();
  expect(await (await session.delegate(remote("other"))).result).toMatchObject({ status: "completed" });
  expect([session.report().agents[0].status, requests("w").length]).toEqual(["paused", 1]);
  await session.command("/agents resume a1");
  expect(await result).toMatchObject({ status: "completed", steps: 3 });
  const { told, latest } = requests("w").at(-1);
  expect([count(told, "GO-LEFT"), latest, starter.read("made.txt")]).toEqual([
    1,
    expect.stringMatching(/^one/),
    "one\n",
  ]);
});

test("a stop ends its command and keeps its work, and a resume goes on from there", async () => {
  const w = [
    run("echo one > made.txt"),
    () => run(`echo $$ > ${root}/pid; exec sleep 600`),
    run("cat made.txt"),
    { text: "done" },
  ];
  const { root, addWorker, openLibrary, requests, starter, store } = await openCluster({ scripts: { w } });
  await addWorker();
  const session = await openLibrary();
  const { result } = await session.delegate(remote("w"));
  const pid = await eventually(() => Number(starter.read(join(root, "pid"))), WAIT_MS);
  await session.command("/agents stop a1");
  expect(await result).toMatchObject({ status: "stopped" });
  await session.settle();
  await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
  expect([await store.keys(), existsSync(join(starter.cwd, "made.txt"))]).toEqual([[], false]);

  expect(await (await session.delegate({ task: "Go on", resume: "a1" })).result).toMatchObject({ status: "completed" });
  expect(requests("w")[2].latest).toMatch(/outcome is unknown[\s\S]*Go on/);
  expect([requests("w").length, starter.read("made.txt")]).toEqual([4, "one\n"]);
});

test("a person answers its question and its approval, and a grant holds for the next agent", async () => {
  const w = [ASKING, run("touch made"), { text: "done" }];
  const settings = { permissions: { mode: "auto" } };
  const { addWorker, openLibrary, requests, starter } = await openCluster({
    scripts: { w, next: w.slice(1) },
    settings,
  });
  await addWorker();
  const asked: string[] = [];
  const session = await openLibrary({
    onQuestion: ({ kind }) => asked.push(kind) && (kind === "question" ? "EU-WEST" : "session"),
  });
  for (const name of ["w", "next"])
    expect(await (await session.delegate(remote(name))).result).toMatchObject({ status: "completed" });
  expect([asked, starter.read("made")]).toEqual([["question", "approval"], ""]);
  expect([requests("w")[1].latest, requests("next")[1].latest]).toEqual(["Answer: EU-WEST", "[exit code 0]"]);
});

test("an agent that waits long for a person gives up its slot, and is asked for only once", async () => {
  const answer = gate();
  const { addWorker, openLibrary, requests } = await openCluster({
    scripts: { w: [ASKING, { text: "done" }], other: [{ text: "ok" }] },
  });
  await addWorker({ slots: 1 });
  let asked = 0;
  const session = await openLibrary({ onQuestion: () => ++asked && answer.before("EU-WEST")() });
  const { result } = await session.delegate(remote("w"));
  await answer.reached;
  expect(await (await session.delegate(remote("other"))).result).toMatchObject({ status: "completed" });
  answer.open();
  expect(await result).toMatchObject({ status: "completed" });
  expect([asked, requests("w")[1].latest]).toEqual([1, expect.stringContaining("Answer: EU-WEST")]);
});

test("once the starter is off, what it was being asked is denied, and its question is gone when it is back", async () => {
  const asked = gate();
  const settings = { permissions: { mode: "auto" } };
  const { addWorker, openLibrary, requests } = await openCluster({
    scripts: { w: [run("touch made"), { text: "done" }] },
    settings,
    lostAfter: "3s",
  });
  await addWorker();
  const session = await openLibrary({ onQuestion: asked.before("once") });
  await session.delegate(remote("w"));
  await asked.reached;
  await session.close();
  await expect.poll(() => requests("w")[1]?.latest).toMatch(/Denied: .*nobody is here/);
  const again = await openLibrary({ resume: session.id, onQuestion: never });
  expect((await again.settle()).agents).toMatchObject([{ status: "completed", files: [] }]);
});
