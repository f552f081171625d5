import type { ElicitResult } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { eventually } from "../../support/wait.ts";
import { names } from "../../support/wired.ts";
import { connect } from "./client.ts";

test.each([false, true])("a long map asks the client's user, and gives one result (modern: %s)", async (modern) => {
  const world = await openWorld({
    scripts: { echo: ({ told }) => ({ text: `About ${told.split(" ").at(-1)}` }) },
    settings: { subagents: { maxPerTurn: 4 } },
  });
  const forms: string[] = [];
  function onForm({ message }: { message: string }): ElicitResult {
    return { action: "accept", content: { answer: forms.push(message) === 1 ? "once" : "no" } };
  }
  const { call } = await connect(world, { modern, onForm });
  const map = { task: "@@echo {{title}}", agent: "answer", items: names("t", 5).map((title) => ({ title })) };
  expect(await call("map_task", map)).toMatch(/^m1 .*5 items.*the user is asked.*wait_agents/);
  const result = await call("wait_agents");
  expect(forms).toEqual([expect.stringContaining("has run 3 of its 5 items")]);
  expect(result.match(/Result of .*/g)).toEqual([expect.stringMatching(/m1 .*: completed/)]);
  expect(result).toMatch(/5 completed[\s\S]*m1\.jsonl[\s\S]*About t5/);
  expect(await call("wait_agents")).toBe("You have no sub-agent to wait for.");
  expect(await call("read_agent", { id: "m1.4" })).toMatch(/completed\n> About t5$/);
  expect(await call("read_agent", { id: "m1" })).toContain("About t1");

  await call("map_task", map);
  expect(await call("wait_agents")).toMatch(/incomplete\nReason: the user did not want[\s\S]*3 completed, 2 pending/);
});

test("a map can be listed and stopped, and one that pauses ends the wait", async () => {
  const world = await openWorld({ scripts: { slow: [{ fault: "stall" }], broken: [{ fault: "unknown-model" }] } });
  const { call } = await connect(world);
  expect(await call("map_task", { task: "{{title}}", items: ["a"] })).toMatch(/^ERROR The items have no {{title}}/);
  expect(await call("map_task", { task: "x" })).toMatch(/^ERROR .*exactly one place/);
  expect(await call("map_task", { task: "x", items: ["a"], output: "../rows.csv" })).toMatch(/^ERROR /);

  await call("map_task", { task: "@@slow", agent: "answer", items: ["a", "b"] });
  await eventually(() => world.server.requests.length === 2);
  expect(await call("list_agents")).toMatch(/^m1 .*0 completed, 2 running.*\n\nSession/);
  expect(await call("stop_agent", { id: "m1" })).toContain("wait_agents has its result");
  expect(await call("wait_agents")).toMatch(/Result of m1 .*: stopped/);

  await call("map_task", { task: "@@broken", agent: "answer", items: names("t", 40) });
  expect(await call("wait_agents")).toMatch(/^m2 .* paused: .*failed in a row.*\nOnly the user can go on/);
  await call("stop_agent", { id: "m2" });
  expect(await call("wait_agents")).toMatch(/Result of m2 .*: stopped/);
  expect(await call("read_agent", { id: "m2.0" })).toMatch(/failed: .*model was not found/);
});
