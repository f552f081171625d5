// What the fault simulation and the soak have found in maps.
import { expect, test } from "vitest";
import { call, openFleet } from "../../support/library.ts";
import { eventually } from "../../support/wait.ts";

const TASK = "@@item{{item}} go";
const numbers = (length: number) => Array.from({ length }, (_, index) => String(index));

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
