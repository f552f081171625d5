// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of .mcp.json

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pick, quit } from "../../cli/steps.ts";
import { openWorld } from "../../support/cli.ts";
import { openFleet } from "../../support/library.ts";
import { isAlive } from "../../support/processes.ts";
import { API_KEY } from "../../support/servers/index.ts";
import { openTerminal } from "../../support/terminal.ts";
import { eventually } from "../../support/wait.ts";
import { serveWeb } from "../../support/web.ts";
import { pidsIn, program, SERVER, warningsIn } from "./servers.ts";

const fileOf = (mcpServers: object) => `\ufeff${JSON.stringify({ mcpServers }, null, 2).replaceAll("\n", "\r\n")}`;

test("a project's server starts only while it is trusted, and gets no provider's key", async () => {
  const own = { command: "${NODE}", args: [SERVER], env: { LEVEL: "${UNSET:-quiet}", API_TOKEN: "hush" } };
  const world = await openWorld({
    env: { NODE: process.execPath, OPENAI_API_KEY: "sk-unused", ALIAS: API_KEY },
    files: { ".mcp.json": fileOf({ own }) },
    settings: { permissions: { mode: "all" } },
    scripts: { main: [{ calls: [["mcp__own__env", {}]] }, ({ latest }) => ({ text: latest })] },
  });
  const IGNORED = ".mcp.json: ignored until you run flotilla trust in this folder: mcpServers.own";
  expect((await world.run(["-p", "Go"])).stderr).toContain(IGNORED);
  expect(existsSync(join(world.cwd, "mcp.log"))).toBe(false);

  expect((await world.run(["trust"])).stdout).toContain(
    `mcpServers.own: runs \${NODE} ${SERVER} (with LEVEL=\${UNSET:-quiet} API_TOKEN=(a key))`,
  );
  const { stdout } = await world.run(["-p", "Go"]);
  expect(stdout).toContain('"LEVEL":"quiet"');
  expect(stdout).not.toMatch(/OPENAI_API_KEY|ALIAS/);

  world.write(".mcp.json", fileOf({ own: { ...own, env: { LEVEL: "loud" } } }));
  expect((await world.run(["-p", "Go"])).stderr).toContain(IGNORED);
  expect(pidsIn(world.read("mcp.log")).map(isAlive)).toEqual([false]);
});

test("a server runs in its cwd, which trust shows, and a missing one is named", async () => {
  const world = await openWorld({
    files: {
      "tools/keep": "",
      ".mcp.json": fileOf({ own: { ...program(), cwd: "${UNSET:-tools}" }, lost: { ...program(), cwd: "gone" } }),
    },
    scripts: { main: [{ text: "Done." }] },
  });
  expect((await world.run(["trust"])).stdout).toContain(`${SERVER} in gone`);
  expect((await world.run(["-p", "Go"])).stderr).toMatch(/lost did not start: its cwd \S+\/gone does not exist/);
  expect(pidsIn(world.read("tools/mcp.log"))).toHaveLength(1);
});

test("the chat asks, and opens without waiting for the server", async () => {
  const world = await openWorld({
    files: { ".mcp.json": fileOf({ mute: program("silent") }) },
    settings: { mcp: { startTimeout: "1h" } },
  });
  const terminal = openTerminal(world);
  await terminal.shows("mcpServers.mute: runs");
  await pick(terminal, "Yes");
  await eventually(() => world.read("mcp.log").includes("initialize"));
  expect(await quit(terminal)).toBe(0);
  expect(pidsIn(world.read("mcp.log")).map(isAlive)).toEqual([false]);
});

test("a wrong entry or file is named, and the rest go on", async () => {
  const mcpServers = {
    bare: { url: "http://127.0.0.1/mcp" },
    socket: { type: "ws", url: "ws://127.0.0.1" },
    words: { command: "node", args: "a b" },
    unset: { command: "${NOWHERE}" },
    off: { ...program(), disabled: true },
    good: program(),
  };
  const { session, from, events, read } = await openFleet(
    { main: ["Done."] },
    { files: { ".mcp.json": '{ "mcpServers": hush' }, settings: { mcpServers } as object },
  );
  await session.send("Go");
  for (const warning of [
    ".mcp.json is ignored: it is not valid JSON",
    'bare is ignored: a url needs "type": "http" or "sse"',
    "socket is ignored: type must be stdio, http or sse",
    "words is ignored: args must be a list",
    "unset is ignored: the variable NOWHERE is not set",
  ])
    expect(warningsIn(events)).toContain(warning);
  expect(from("main")[0]?.tools).toContain("mcp__good__echo");
  expect(pidsIn(read("mcp.log"))).toHaveLength(1);
});

test("a Flotilla that runs as another's server starts none", async () => {
  const { session, read } = await openFleet(
    { main: ["Done."] },
    { env: { FLOTILLA_IN_MCP_SERVER: "1" }, settings: { mcpServers: { a: program() } } },
  );
  await session.send("Go");
  expect(read("mcp.log")).toBeUndefined();
});

test("a web chat has servers only while a computer is attached", async () => {
  const world = await openWorld({ settings: { mcpServers: { a: program() } }, scripts: { main: [{ text: "Hi." }] } });
  const { command } = await (await serveWeb(world)).newChat();
  async function isOffered() {
    await command({ type: "message", text: "Go" });
    await command({ type: "settle" });
    return world.server.requests.at(-1)?.tools.includes("mcp__a__echo");
  }
  expect(await isOffered()).toBe(false);
  await command({ type: "computer", folder: world.cwd });
  expect(await isOffered()).toBe(true);
  await command({ type: "computer", folder: null });
  expect(await isOffered()).toBe(false);
  expect(pidsIn(world.read("mcp.log")).map(isAlive)).toEqual([false]);
});
