import { expect, test, vi } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { call, openFleet, together } from "../../support/library.ts";
import { isAlive } from "../../support/processes.ts";
import { eventually } from "../../support/wait.ts";
import { listen, pidsIn, program, warningsIn } from "./servers.ts";

const permissions = { mode: "all" } as const;
const echo = call("mcp__good__echo", { words: "still here" });

test("servers that fail to start or flood are reported, and the rest go on", async () => {
  // The limits are on what comes within 10 s, and a busy machine cannot carry 256 MB in that time.
  vi.spyOn(Date, "now").mockReturnValue(Date.now());
  const { http } = await listen();
  const mcpServers = {
    missing: { command: "no-such-program" },
    broken: { ...http, url: http.url.replace("/mcp", "/broken") },
    locked: { ...http, headers: {} },
    ...Object.fromEntries(["dying", "stdout", "stderr", "endless"].map((manner) => [manner, program(manner)])),
    good: program(),
  };
  const { session, heard, from, events } = await openFleet(
    { main: [echo, "Done."] },
    { settings: { permissions, mcpServers } },
  );
  await session.send("Go");
  expect(heard("main")).toContain("still here");
  for (const warning of [
    "missing did not start: its command no-such-program was not found",
    "broken did not start: it answered HTTP 502. ",
    "locked did not start: it answered HTTP 401",
    'dying did not start: it exited with code 3, after "out of cheese"',
    "stdout did not start: it sent more than 20,000 lines",
    "stderr did not start: it wrote more than 256 MB",
    "endless lists more than 1,000 tools or 100 pages",
    "endless has 108 tools left out",
  ])
    expect(warningsIn(events)).toContain(warning);
  expect(from("main")[0]?.tools.length).toBeLessThanOrEqual(128);
});

test("a server that never answers is given up, and ended", async () => {
  const { session, read, events } = await openFleet(
    { main: ["Done."] },
    { settings: { mcp: { startTimeout: "300ms" }, mcpServers: { mute: program("silent") } } },
  );
  expect((await session.send("Go")).status).toBe("completed");
  expect(warningsIn(events)).toContain("mute did not start: it was not ready within 300ms");
  await eventually(() => !pidsIn(read("mcp.log")).some(isAlive));
});

test("a crash, a broken connection or a huge answer fails that server's calls only", async () => {
  const { http, sse } = await listen();
  const crashes = ["own", "http", "sse"].map((server) => call(`mcp__${server}__crash`));
  const { session, heard, from, events } = await openFleet(
    { main: [together(...crashes, call("mcp__huge__big", { bytes: 17e6 }), call("mcp__own__look"), echo), "Done."] },
    { settings: { permissions, mcpServers: { own: program(), http, sse, huge: program(), good: program() } } },
  );
  await session.send("Go");
  for (const cause of [
    "own has stopped: it exited with code 3",
    "http has stopped: the connection broke",
    "sse has stopped: its stream of events ended",
    "huge has stopped: it sent a message of more than 16 MB",
  ]) {
    expect(warningsIn(events)).toContain(cause);
    expect(heard("main")).toContain(cause);
  }
  expect(heard("main")).toContain("still here");
  expect(from("main")[1]?.tools).toEqual(from("main")[0]?.tools);
});

test("a sloppy answer, an invalid one or a closed output leaves no call waiting", async () => {
  const manners = ["sloppy", "invalid", "closing"];
  const mcpServers = Object.fromEntries(manners.map((manner) => [manner, program(manner)]));
  const { session, heard } = await openFleet(
    { main: [together(...manners.map((manner) => call(`mcp__${manner}__look`))), "Done."] },
    { settings: { permissions, mcpServers } },
  );
  await session.send("Go");
  for (const text of ["> looked", "its answer is not valid", "closing has stopped: it closed its output"])
    expect(heard("main")).toContain(text);
});

test("an HTTP server that has restarted is greeted again", async () => {
  const { http, restart } = await listen();
  const look = call("mcp__http__look");
  const afterRestart = () => {
    restart();
    return together(look, look);
  };
  const { session, heard, events } = await openFleet(
    { main: [afterRestart, "Done."] },
    { settings: { permissions, mcpServers: { http } } },
  );
  await session.send("Go");
  expect(heard("main").match(/looked/g)).toHaveLength(2);
  expect(warningsIn(events)).toBe("");
});

test("a call that hangs is cancelled", async () => {
  const { session, heard, read, events } = await openFleet(
    { main: [call("mcp__a__hang"), "Done."] },
    { settings: { permissions, mcp: { callTimeout: "100ms" }, mcpServers: { a: program() } } },
  );
  await session.send("Go");
  expect(heard("main")).toContain("Its outcome is unknown");
  expect(warningsIn(events)).toContain("did not answer hang in time");
  await eventually(() => read("mcp.log")?.includes("notifications/cancelled"));
});

const LONG = "long".repeat(30);
const taking = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const AWKWARD = [
  ...["a.b", "a_b", "A_B", "検索", `${LONG}1`, `${LONG}2`].map((name) => ({ name })),
  { name: "wordy", description: "word ".repeat(50_000), inputSchema: {} },
  {
    name: "either",
    inputSchema: { oneOf: [taking({ id: { type: "integer" } }), taking({ url: { type: "string" } })] },
  },
  {
    name: "loose",
    inputSchema: taking(
      {
        list: { type: ["array", "string", "null"] },
        pair: { type: "array", items: [{ type: "string" }, true] },
        mixed: { enum: [1, "two", null] },
        tree: { $ref: "#/$defs/tree" },
        lost: { $ref: "other.json" },
      },
      { required: ["list", "ghost"], $defs: { tree: taking({ twigs: { items: { $ref: "#/$defs/tree" } } }) } },
    ),
  },
  { name: "scalar", inputSchema: { type: "string" } },
  { name: "spaced", inputSchema: taking({ "first name": { type: "string" } }) },
  { description: "nameless" },
];

test.each(["anthropic", "openai", "google", "compatible"] as const)("%s takes awkward tools", async (wire) => {
  const world = await openWorld({
    wire,
    files: { "tools.json": JSON.stringify(AWKWARD) },
    settings: {
      permissions: { ...permissions, deny: [`mcp__my_tools__${LONG}2`] },
      mcpServers: { "My Tools": program("tools.json") },
    },
    scripts: {
      main: ({ step, tools, latest }) =>
        step > 0 ? { text: latest } : { calls: tools.filter((name) => /^mcp__/.test(name)).map((name) => [name, {}]) },
    },
  });
  const { code, stdout, stderr } = await world.run(["-p", "Go"]);
  expect(world.server.violations).toEqual([]);
  expect(code).toBe(0);
  const called = [...stdout.matchAll(/called (\S+)/g)].map(([, name]) => name);
  expect(called).toEqual(["a.b", "a_b", "A_B", "検索", `${LONG}1`, "wordy", "either", "loose"]);
  expect(stderr).toMatch(/left out: 1 with no usable name, scalar \(.*spaced \(/);
  expect(world.server.requests[0]?.bytes).toBeLessThan(25_000);
});
