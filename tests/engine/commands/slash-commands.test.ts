import { describe, expect, test } from "vitest";
import { agentIn, begin, idleProvider, reach, resultsOf, statusesIn, write } from "../../support/fleet.ts";
import { stored } from "../../support/journal.ts";
import { delegate, openFleet, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

/** The main agent is in the middle of a request, a1 runs, and a2 is paused. */
async function openBusy() {
  const busy = gate();
  const fleet = await openFleet(
    { main: [together(delegate("kid1"), delegate("kid2")), busy.before("ok")], kid: [never] },
    { settings: { subagents: { maxConcurrent: 1 }, permissions: { deny: ["run_command(rm *)"] } } },
  );
  begin(fleet.session);
  await busy.reached;
  await expect.poll(() => fleet.from("kid")).toHaveLength(1);
  await fleet.session.command("/agents pause a2");
  return fleet;
}

const REPLIES: Record<string, RegExp> = {
  "/agents": /a1 +running.*job kid1[\s\S]*a2 +paused[\s\S]*general-purpose[\s\S]*explore/,
  "/agents stop a1": /Stopped a1/,
  "/agents pause a1": /a1 .* will pause/,
  "/agents resume a2": /Resumed a2/,
  "/agents steer a1 go north": /a1 will read it/,
  "/agents view a1": /## a1: job kid1/,
  "/map": /has no map/,
  "/resume": /no other session/,
  "/detach": /nothing to detach/,
  "/quit": /^$/,
  "/agents config": /maxConcurrent +1 +(?!default)\S[\s\S]*maxPerTurn +48 +default[\s\S]*timeout +32m/,
  "/agents set max 3": /3 sub-agents/,
  "/code plan": /is plan/,
  "/code execute": /is execute/,
  "/code off": /is off/,
  "/code toggle": /is plan/,
  "/code status": /is off/,
  "/code agent fix it": /Started a3 \(developer: fix it\)/,
  "/bg: look around": /Started a3 \(general-purpose: look around\)/,
  "/bg echo hello": /Started job j1/,
  "/bg current": /background as a3/,
  "/bg list": /a1 .*running[\s\S]*a2 .*paused/,
  "/bg cancel a2": /Stopped a2/,
  "/halt": /2 sub-agents/,
  "/stop": /2 sub-agents/,
  "/reset": /\/reset confirm/,
  "/permissions": /auto[\s\S]*run_command\(rm \*\)/,
  "/compact": /before the main agent's next step/,
  "/new": /Started session/,
  "/clear": /Started session/,
  "/rename Trip": /called "Trip"/,
  "/context": /System prompt[\s\S]*Free/,
  "/effort low": /Effort: low/,
  "/mcp": /no MCP server/,
  "/model": /scripted\/model/,
  "/mode fast": /Mode: fast/,
  "/budget 500k": /of 500,000 tokens/,
  "/teams on": /Teams are on/,
  "/agents diff a1": /No file was changed by a1/,
  "/cost": /main[\s\S]*a1[\s\S]*a2[\s\S]*Total/,
  "/diff": /changed no file/,
  "/rewind": /^1 /,
  "/help": /\/agents steer <id> <text>/,
};

describe("while the main agent is busy", () => {
  test.each(Object.entries(REPLIES))("%s answers at once, at no model request", async (command, reply) => {
    const { session, model } = await openBusy();
    const sent = model.requests.length;
    expect(await session.command(command)).toMatch(reply);
    await new Promise(setImmediate);
    expect(model.requests).toHaveLength(sent);
  });

  test("the commands above are all that /help lists", async () => {
    const { session } = await openFleet({});
    const listed = (await session.command("/help")).match(/^\/[a-z:]+( [a-z]+)*/gm) ?? [];
    // Two are refused while work is under way, /copy needs an answer, /init makes a request, and the rest need a map.
    const onMaps = ["items", "pause", "resume", "stop", "retry"].map((verb) => `/map ${verb}`);
    for (const name of ["/agents undo", "/fork", "/copy", "/init", ...onMaps])
      expect(listed.splice(listed.indexOf(name), 1)).toEqual([name]);
    expect(listed).toHaveLength(Object.keys(REPLIES).length);
    for (const name of listed) expect(Object.keys(REPLIES)).toContainEqual(expect.stringMatching(`^${name}( |$)`));
  });

  test("all stands for every agent that the command applies to", async () => {
    const { session } = await openBusy();
    await session.command("/agents stop all");
    expect(statusesIn(session)).toEqual(["stopped", "stopped"]);
    expect(await session.command("/agents pause ALL")).toMatch(/no sub-agent to pause/);
    await session.command("/agents resume all");
    await reach(session, "running", "queued");
    expect(await session.command("/agents pause all")).toMatch(/a1 .*\n.*a2 /);
  });
});

describe("a mistyped command", () => {
  test.each([
    ["/agnets", /Did you mean \/agents\?/],
    ["/frobnicate", /no command \/frobnicate.*\/help/],
    ["/agents stpo a1", /\/agents stop <id\|all>/],
    ["/agents stop", /Usage: \/agents stop <id\|all>$/],
    ["/agents steer a1", /Usage: \/agents steer <id> <text>$/],
    ["/agents stop a9", /No sub-agent is called "a9"/],
    ["/agents set max 0", /set max/],
    ["/agents set max many", /set max/],
    ["/code plna", /\/code plan/],
    ["/bg:", /\/bg: <task>/],
    ["/bg cancel", /Usage: \/bg cancel <id>/],
    ["/bg cancel j4", /no job j4/],
    ["/bg rm nothing", /denies/],
    ["/halt now", /Usage: \/halt/],
    ["/reset maybe", /Usage: \/reset/],
    ["/mode turbo", /standard.*fast.*max/],
    ["/permissions root", /ask.*auto.*all/],
    ["/budget plenty", /\/budget/],
    ["/budget -5", /\/budget/],
    ["/model nowhere/big", /not configured/],
  ])("%s is refused with the way out, and changes nothing", async (command, reason) => {
    const { session, home } = await openBusy();
    const before = stored(home).length;
    await expect(session.command(command)).rejects.toThrow(reason);
    expect(stored(home).slice(before)).toEqual([]);
  });

  test("is not what a path, odd spacing or capitals make", async () => {
    const { session } = await openBusy();
    await expect(session.command("/usr/bin is full")).rejects.toThrow(/Use send/);
    expect(await session.command("  /Agents   STOP  a2 ")).toContain("Stopped a2");
    expect(await session.command("/bg:list the files")).toContain("list the files");
  });
});

describe("choices", () => {
  test("/code toggle cycles through plan, execute and off", async () => {
    const { session } = await openFleet({});
    for (const mode of ["plan", "execute", "off"]) {
      await session.command("/code toggle");
      expect(await session.command("/code status")).toContain(`is ${mode}`);
    }
  });

  test("/code plan makes an agent that is already at work read-only", async () => {
    const step = gate();
    const { session, read, heard } = await openFleet({ kid: [step.before(write("a.txt")), "done"] });
    await session.delegate({ task: "@@kid work" });
    await step.reached;
    await session.command("/code plan");
    step.open();
    await session.settle();
    expect([read("a.txt"), heard("kid")]).toEqual([undefined, expect.stringContaining("Plan mode")]);
  });

  test("are kept with the session", async () => {
    const local = await idleProvider();
    const { session, open } = await openFleet({}, { settings: { providers: { local } } });
    const choices = [
      "/code plan",
      "/mode max",
      "/budget 2m",
      "/permissions ask",
      "/agents set max 3",
      "/model local/big",
    ];
    for (const choice of choices) await session.command(choice);
    await session.close();
    const reopened = await open({ resume: session.id, model: undefined });
    const shown = ["/code status", "/mode", "/budget", "/permissions", "/agents config", "/model"];
    expect((await Promise.all(shown.map(reopened.command))).join("\n")).toMatch(
      /is plan.*Mode: max.*2,000,000.*mode: ask.*maxConcurrent +3 +\/agents set max.*local\/big/s,
    );
  });
});

describe("work that the user starts", () => {
  test.each(["/bg:", "/code agent"])("%s runs an agent whose result reaches the main agent once", async (command) => {
    const { session, heard } = await openFleet({ main: ["ok"], kid: ["done"] });
    await session.send("hi");
    await session.command(`${command} @@kid work`);
    await session.settle();
    expect(resultsOf("a1", heard("main"))).toBe(1);
  });

  test("shell jobs and agents share the board, and /bg cancel ends either", async () => {
    const { session } = await openBusy();
    await session.command("/bg sleep 600");
    expect(await session.command("/bg list")).toMatch(/a1 .*running[\s\S]*j1 .*running +sleep 600/);
    await session.command("/bg cancel j1");
    await session.command("/bg cancel a1");
    expect(await session.command("/bg list")).toMatch(/a1 .*stopped[\s\S]*j1 .*cancelled/);
  });
});

test("/cost shows each agent's tokens and price, and their sum", async () => {
  const { session } = await openFleet(
    { main: [delegate("kid"), "ok"], kid: ["done"] },
    { limits: { price: { input: 100, output: 100 } } },
  );
  const { usage } = await session.send("go");
  const table = (await session.command("/cost")).replaceAll(",", "");
  for (const [row, { inputTokens, outputTokens, costUsd }] of [
    ["a1", agentIn(session, "a1").usage],
    ["Total", usage],
  ] as const)
    expect(table).toMatch(new RegExp(`${row} .* ${inputTokens} +${outputTokens} +\\$${costUsd?.toFixed(2)}`));
});

test("/compact costs one request, and the chat goes on from its summary", async () => {
  let reply = "a long story ".repeat(500);
  const { session, model } = await openFleet({ main: () => reply });
  await session.send("tell me");
  reply = "the gist";
  await session.command("/compact");
  expect(model.requests).toHaveLength(2);
  await session.send("and then?");
  expect(model.requests[2]).toMatchObject({ step: 0, task: expect.stringContaining("the gist") });
});

test("/new starts a session with nothing of this one's conversation or agents", async () => {
  const { session, open, model } = await openFleet({ main: ["ok"], kid: ["done"] });
  await session.delegate({ task: "@@kid work" });
  await session.send("old topic");
  const [id] = /[\da-f-]{8,}/.exec(await session.command("/new")) ?? [];
  expect((await (await open({ resume: id })).send("new topic")).agents).toEqual([]);
  expect(model.requests.at(-1)?.news).not.toContain("old topic");
});
