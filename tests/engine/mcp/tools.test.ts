import { expect, test } from "vitest";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { isAlive } from "../../support/processes.ts";
import { eventually } from "../../support/wait.ts";
import { listen, pidsIn, program, warningsIn } from "./servers.ts";

const ALL = { mode: "all" } as const;
const mcpOnly = (tools: string[] = []) => tools.filter((name) => name.startsWith("mcp__"));
const echo = (server: string) => call(`mcp__${server}__echo`, { words: `by ${server}` });

test("the fleet shares one start of each server, over stdio, HTTP and SSE", async () => {
  const { http, sse, seen } = await listen();
  const { session, from, heard, read, events } = await openFleet(
    {
      main: [together(delegate("w1"), delegate("w2")), "Done."],
      w: [together(echo("own"), echo("http"), echo("sse")), "Echoed."],
    },
    { settings: { permissions: ALL, mcpServers: { own: program(), http, sse } } },
  );
  await session.send("Go");
  for (const server of ["own", "http", "sse"]) expect(count(heard("w"), `in it)\n> echo: by ${server}`)).toBe(2);
  expect(mcpOnly(from("main")[0]?.tools)).toHaveLength(24);
  expect(from("w1")[0]?.tools).toEqual(from("w2")[0]?.tools);
  expect(pidsIn(read("mcp.log"))).toHaveLength(1);
  await session.close();
  expect(seen).toContain("DELETE /mcp");
  expect(warningsIn(events)).toBe("");
});

test("a call asks, unless a rule allows it, and a denied tool is not offered", async () => {
  const asked: string[] = [];
  const { session, from, heard, events } = await openFleet(
    { main: [together(echo("a"), echo("b"), echo("c"), call("mcp__a__env")), echo("c"), "Done."] },
    {
      settings: {
        mcpServers: { a: program(), b: program(), c: program() },
        permissions: { allow: ["mcp__a", "mcp__B__*", "mcp__gone"], deny: ["mcp__a__env"] },
      },
      onQuestion({ text }) {
        asked.push(text);
        return "session";
      },
    },
  );
  await session.send("Go");
  expect(asked).toEqual([expect.stringContaining('Allow mcp__c__echo {"words":"by c"}?')]);
  expect(count(heard("main"), "> echo:")).toBe(4);
  expect(from("main")[0]?.tools).not.toContain("mcp__a__env");
  expect(heard("main")).toContain('no tool called "mcp__a__env"');
  expect(warningsIn(events)).toMatch(/^The rule mcp__gone names no tool[^\n]*$/);
});

test("plan mode refuses even a tool that says it only reads", async () => {
  const { session, heard, read } = await openFleet(
    { main: [call("mcp__a__look"), "Done."] },
    { settings: { permissions: ALL, mcpServers: { a: program() } } },
  );
  await session.command("/code plan");
  await session.send("Go");
  expect(heard("main")).toContain("Plan mode is on, so every agent is read-only");
  expect(read("mcp.log")).not.toContain("tools/call");
});

test("agent files choose among servers and tools", async () => {
  const kinds = {
    one: "tools: Read, mcp__a__echo",
    whole: "tools: mcp__b\ndisallowedTools: mcp__b__cr*",
    other: "disallowedTools: mcp__a",
    none: "disallowedTools: mcp_*",
  };
  const names = Object.keys(kinds);
  const files = Object.entries(kinds).map(([name, line]) => [`.claude/agents/${name}.md`, `---\n${line}\n---\nWork.`]);
  const { session, from, events } = await openFleet(
    {
      main: [together(...names.map((agent, index) => delegate(`w${index}`, { agent }))), "Done."],
      w: ["Done."],
    },
    { files: Object.fromEntries(files), settings: { mcpServers: { a: program(), b: program() } } },
  );
  await session.send("Go");
  const ofB = mcpOnly(from("main")[0]?.tools).filter((name) => name.startsWith("mcp__b__"));
  expect(names.map((_, index) => mcpOnly(from(`w${index}`)[0]?.tools))).toEqual([
    ["mcp__a__echo"],
    ofB.filter((name) => name !== "mcp__b__crash"),
    ofB,
    [],
  ]);
  expect(warningsIn(events)).toBe("");
});

test("a long result is cut, an error is told, and a picture is left out", async () => {
  const { session, heard } = await openFleet(
    { main: [together(call("mcp__a__big", { bytes: 2e6 }), call("mcp__a__fail"), call("mcp__a__picture")), "Done."] },
    { settings: { permissions: ALL, mcpServers: { a: program() } } },
  );
  await session.send("Go");
  expect(heard("main").length).toBeLessThan(60_000);
  expect(heard("main")).toContain("All of it is in");
  expect(heard("main")).toMatch(/Error from the MCP server a .*\n> no such row/);
  expect(heard("main")).toMatch(/> \{"dots":4\}\n> \[The image result-1 cannot be read[\s\S]*\[Image: result-2, 1×1\]/);
});

test("stopping an agent cancels its call", async () => {
  const { session, read } = await openFleet(
    { w: [call("mcp__a__hang")] },
    { settings: { permissions: ALL, mcpServers: { a: program() } } },
  );
  await session.delegate({ task: "@@w wait" });
  await eventually(() => read("mcp.log")?.includes("tools/call hang"));
  await session.command("/agents stop a1");
  await eventually(() => read("mcp.log")?.includes("notifications/cancelled"));
});

test("closing ends a server's whole group, and the call under way is not repeated", async () => {
  const { session, open, read, heard } = await openFleet(
    { main: [call("mcp__a__hang"), "Done."] },
    { settings: { permissions: ALL, mcpServers: { a: program("stubborn") } } },
  );
  session.send("Go").catch(() => {});
  await eventually(() => read("mcp.log")?.includes("tools/call hang"));
  await session.close();
  expect(pidsIn(read("mcp.log"))).toHaveLength(2);
  await eventually(() => !pidsIn(read("mcp.log")).some(isAlive));
  await (await open({ resume: session.id, settings: { permissions: ALL, mcpServers: { a: program() } } })).settle();
  expect(heard("main")).toContain("Outcome unknown");
  expect(count(read("mcp.log") ?? "", "tools/call")).toBe(1);
});
