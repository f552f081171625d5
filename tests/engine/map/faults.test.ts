// What the fault simulation and the soak have found in maps.
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.ts";
import { stored } from "../../support/journal.ts";
import { call, openFleet } from "../../support/library.ts";
import { numbers } from "../../support/maps.ts";
import { eventually } from "../../support/wait.ts";

const TASK = "@@item{{item}} go";

const LONG_MAP = {
  main: [call("map_task", { task: TASK, items: numbers(9) }), { text: "Noted." }],
  item: [{ text: "Done." }],
};
const settings = { subagents: { maxPerTurn: 5 } };

test("resuming all agents does not run the items that the user said no to", async () => {
  const { session, from } = await openFleet(LONG_MAP, { settings, onQuestion: () => "no" });
  await session.send("Go.");

  expect(await session.command("/agents resume all")).toBe("There is no sub-agent to resume.");
  expect(from("item")).toHaveLength(3);

  await session.command("/agents resume m1");
  await session.settle();
  expect(from("item")).toHaveLength(9);
});

test("a map that was halted after its last item completes when all agents are resumed", async () => {
  const item = () => session.command("/map pause m1").then(() => ({ text: "Done." }));
  const { session, from } = await openFleet({ item });
  await session.map({ task: TASK, items: numbers(1) });
  await session.settle();
  await session.command("/halt");
  expect((await session.settle()).maps).toMatchObject([{ status: "stopped", completed: 1 }]);

  await session.command("/agents resume all");

  expect((await session.settle()).maps).toMatchObject([{ status: "completed" }]);
  expect(from("item")).toHaveLength(1);
});

test("an agent waits for a map that the user resumes while its answer is checked", async () => {
  const scripts = { ...LONG_MAP, lead: LONG_MAP.main };
  const { session, heard, read, write } = await openFleet(scripts, {
    settings: { subagents: { maxPerTurn: 5, maxDepth: 2 }, permissions: { mode: "all" } },
  });
  const check = "touch checking; until [ -e go ]; do sleep 0.02; done";
  const lead = await session.delegate({ task: "@@lead go", check });
  await eventually(() => read("checking") !== undefined);

  await session.command("/map resume m1");
  await session.command("/map pause m1");
  write("go", "");
  await session.settle();
  await session.command("/map resume m1");

  expect(await lead.result).toMatchObject({ status: "completed" });
  expect(heard("lead")).toMatch(/Result of m1 .*: completed/);
});

test("a command is not blamed for the edits of an item that is merged while it runs", async () => {
  const command = "touch ~/began; until [ -e ~/go ]; do sleep 0.02; done";
  const scripts = {
    runner: [call("run_command", { command }), { text: "Done." }],
    item: [call("edit_file", { path: "a.txt", old_text: "old", new_text: "new" }), { text: "Done." }],
  };
  const fleet = await openFleet(scripts, { files: { "a.txt": "old" }, settings: { permissions: { mode: "all" } } });
  const { session, env, home, read, write } = fleet;
  makeRepository(fleet);
  await session.delegate({ task: "@@runner go" });
  await eventually(() => read(`${env.HOME}/began`) !== undefined);

  await (await session.map({ task: TASK, items: numbers(1), isolation: "worktree" })).result;
  write(`${env.HOME}/go`, "");
  await session.settle();

  expect(read("a.txt")).toBe("new");
  expect(stored(home, "changes_found")).toEqual([]);
});

test("a retry that meets the closing of its session says so", async () => {
  const { session } = await openFleet({ item: [call("list_dir", { path: "." })] });
  await (await session.map({ task: TASK, items: numbers(1), maxSteps: 1, output: "rows.jsonl" })).result;
  await session.settle();

  const retry = session.command("/map retry m1").catch((error) => error.message);
  await session.close();

  expect(await retry).toBe("The session is closed.");
});

test("a map that was halted at its question asks again when all agents are resumed", async () => {
  let asked = 0;
  const onQuestion = () => (++asked === 1 ? new Promise<string>(() => {}) : "no");
  const { session, from } = await openFleet(LONG_MAP, { settings, onQuestion });
  void session.send("Go.");
  await eventually(() => asked === 1);

  await session.command("/halt");
  await session.command("/agents resume all");
  await session.settle();

  expect(asked).toBe(2);
  expect(from("item")).toHaveLength(3);
});

test("rows that could not be written are written at the next opening, and those that were are left alone", async () => {
  const item = () => {
    write("rows.jsonl", "in the way");
    return { text: "Done." };
  };
  const { session, open, read, write } = await openFleet({ item });
  const reopen = async () => {
    const again = await open({ resume: session.id });
    await again.settle();
    await again.close();
  };
  await session.map({ task: TASK, items: numbers(1), output: "rows.jsonl" });
  await session.settle();
  await session.close();

  write("rows.jsonl", "");
  await reopen();
  expect(read("rows.jsonl")).toContain('"completed"');

  write("rows.jsonl", "");
  await reopen();
  expect(read("rows.jsonl")).toBe("");
});
