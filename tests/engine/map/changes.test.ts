import { expect, test } from "vitest";
import { fail, write } from "../../support/fleet.ts";
import { makeRepository } from "../../support/git.ts";
import { call, openFleet } from "../../support/library.ts";
import { numbers, runMap, TASK } from "../../support/maps.ts";

const settings = { permissions: { mode: "all" } } as const;
const itemIn = (task: string) => /@@w(\d+)/.exec(task)?.[1];

test("each row has its item's files, and one item or the whole map can be taken back", async () => {
  const w = ({ task, step }) =>
    [write(`${itemIn(task)}.txt`), call("run_command", { command: `echo more >> ${itemIn(task)}.txt` })][step] ?? "ok";
  const { session, open, read } = await openFleet({ w }, { settings });
  const { rows } = await runMap(session, {
    items: numbers(4),
    paths: ["{{item}}.txt"],
    check: "grep more {{item}}.txt",
    output: "out.csv",
  });
  expect(rows.map(({ status, files }) => [status, files])).toEqual(numbers(4).map((n) => ["completed", [`${n}.txt`]]));
  await session.close();

  const again = await open({ resume: session.id });
  expect(await again.command("/agents diff m1.2")).toMatch(/^[^3]*\+textmore[^3]*$/);
  expect(await again.command("/agents undo m1.2")).toContain("2.txt");
  expect([read("1.txt"), read("2.txt")]).toEqual(["textmore\n", undefined]);
  await again.command("/agents undo m1");
  expect(numbers(4).map((n) => read(`${n}.txt`))).toEqual(Array(4).fill(undefined));
  await expect(again.command("/agents undo m1")).rejects.toThrow("undone already");
  expect(await again.command("/map")).toContain("its changes were taken back");
});

test("an item that is tried afresh hears which files its earlier try changed", async () => {
  const w = ({ step, news }) => (news.includes("earlier try") ? "ok" : step === 0 ? write("half.txt") : fail());
  const { session, heard } = await openFleet({ w });
  expect((await runMap(session, { items: numbers(1) })).statuses).toEqual(["failed"]);
  await session.command("/map retry m1");
  expect((await session.settle()).maps).toMatchObject([{ completed: 1 }]);
  expect(heard("w0")).toMatch(/did not complete \(.*the model broke.*\), and left its changes in half\.txt/);
});

test("a map that was taken back cannot go on, and so never reports that work as done", async () => {
  const { session } = await openFleet({ w: [write("a.txt"), "ok"] });
  await runMap(session, { items: numbers(3), first: 1 });
  await session.command("/agents undo m1");
  await expect(session.command("/map resume m1")).rejects.toThrow("were taken back");
});

test("a rewind takes back a map that the turn started", async () => {
  const main = [call("map_task", { task: TASK, items: numbers(3) }), "noted"];
  const { session, read } = await openFleet({
    main,
    w: ({ task, step }) => (step ? "ok" : write(`${itemIn(task)}.txt`)),
  });
  await session.send("go");
  expect(await session.command("/rewind 1")).toContain("Restored");
  expect(numbers(3).map((n) => read(`${n}.txt`))).toEqual(Array(3).fill(undefined));
});

test("in worktrees, an item that fails its check merges nothing, and a retry goes on with its work", async () => {
  const w = ({ task, step, news }) => {
    if (news.includes("tried again")) return call("edit_file", { path: "1.txt", old_text: "bad", new_text: "good" });
    return step === 0 ? write(`${itemIn(task)}.txt`, itemIn(task) === "1" ? "bad" : "good") : "ok";
  };
  const fleet = await openFleet({ w }, { settings, files: { "keep.txt": "" } });
  makeRepository(fleet);
  const { session, read } = fleet;
  const { rows } = await runMap(session, { items: numbers(2), isolation: "worktree", check: "grep good {{item}}.txt" });
  expect(rows.map(({ status, files }) => [status, files])).toEqual([
    ["completed", ["0.txt"]],
    ["failed", []],
  ]);
  expect(await session.command("/agents diff m1")).toContain("The work of m1.1 is not merged");
  await session.command("/map retry m1");
  expect((await session.settle()).maps).toMatchObject([{ status: "completed", completed: 2 }]);
  expect([read("0.txt"), read("1.txt")]).toEqual(["good", "good"]);
});
