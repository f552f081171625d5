import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { agentIn, begin, look, reach, resultsOf, statusesIn, write } from "../../support/fleet.ts";
import { call, delegate, openFleet, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

const foreground = { background: false };
const nested = { settings: { subagents: { maxDepth: 2 } } };

describe("wait_agents", () => {
  test("collects every result, with no request while it waits", async () => {
    const [first, second] = [gate(), gate()];
    const { session, from } = await openFleet({
      main: [together(delegate("kid1"), delegate("kid2")), call("wait_agents"), "ok"],
      kid1: [first.before("one")],
      kid2: [second.before("two")],
    });
    begin(session);
    await expect.poll(() => session.report()).toMatchObject({ status: "waiting", reason: "waiting for a1, a2" });
    first.open();
    await reach(session, "completed", "running");
    second.open();
    await session.settle();
    expect(from("main")).toHaveLength(3);
    expect(from("main")[2]?.news).toMatch(/> one[\s\S]*> two/);
  });

  test("waits only for the ids that it is given", async () => {
    const { session, heard } = await openFleet({
      main: [together(delegate("slow"), delegate("kid"), call("wait_agents", { ids: ["a2"] })), "ok"],
      slow: [never],
      kid: ["done"],
    });
    begin(session);
    await expect.poll(() => resultsOf("a2", heard("main"))).toBe(1);
    expect(statusesIn(session)).toEqual(["running", "completed"]);
  });

  test("says who is still at work when its time is up, and the result comes later", async () => {
    const work = gate();
    const { session, from, heard } = await openFleet({
      main: [delegate("kid"), call("wait_agents", { timeout_seconds: 1 }), "ok"],
      kid: [work.before("late")],
    });
    begin(session);
    await expect.poll(() => from("main")[2]?.news).toMatch(/a1 .* running/);
    work.open();
    await session.settle();
    expect(resultsOf("a1", heard("main"))).toBe(1);
  });

  test("ends when the user writes", async () => {
    const { session, from } = await openFleet({ main: [delegate("kid"), call("wait_agents"), "ok"], kid: [never] });
    begin(session);
    await expect.poll(() => session.report().status).toBe("waiting");
    begin(session, "change of plan");
    await expect.poll(() => from("main")[2]?.news).toContain("change of plan");
    expect(statusesIn(session)).toEqual(["running"]);
  });

  test("says so when there is nobody to wait for", async () => {
    const { session, heard } = await openFleet({ main: [call("wait_agents"), "ok"] });
    await session.send("go");
    expect(heard("main")).toContain("no sub-agent to wait for");
  });
});

describe("read_agent, list_agents and stop_agent", () => {
  test("read_agent pages through all of a result that was cut", async () => {
    const long = Array.from({ length: 12_000 }, (_, n) => `word${n}`).join(" ");
    const { session, from } = await openFleet(
      {
        main: [
          delegate("kid", foreground),
          call("read_agent", { id: "a1" }),
          ({ news }) => {
            const offset = /starts at offset (\d+)/.exec(news)?.[1];
            return offset ? call("read_agent", { id: "a1", offset: Number(offset) }) : "read it all";
          },
        ],
        kid: [long],
      },
      { limits: { contextWindow: 200_000 } },
    );
    await session.send("go");
    const [cut, ...pages] = from("main").slice(1);
    expect(cut?.news).toContain("read_agent");
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.map(({ news }) => /^> (.*)$/m.exec(news)?.[1]).join("")).toBe(long);
  });

  test("list_agents shows each agent's status, and read_agent says when there is no result yet", async () => {
    const { session, from } = await openFleet(
      {
        main: [
          delegate("kid", foreground),
          together(delegate("slow1"), delegate("slow2")),
          together(call("list_agents"), call("read_agent", { id: "a2" })),
          "ok",
        ],
        kid: ["done"],
        slow: [never],
      },
      { settings: { subagents: { maxConcurrent: 1 } } },
    );
    begin(session);
    await expect.poll(() => from("main")).toHaveLength(4);
    for (const line of [/a1 .* completed/, /a2 .* running/, /a3 .* queued/, /no result yet/])
      expect(from("main")[3]?.news).toMatch(line);
  });

  test("stop_agent ends one agent, and returns what it had done as its only result", async () => {
    const [stuck, work] = [gate(), gate()];
    const { session, heard, read } = await openFleet({
      main: [
        together(delegate("victim"), delegate("kid")),
        () => stuck.reached.then(() => call("stop_agent", { id: "a1" })),
        "ok",
      ],
      victim: [{ text: "so far so good", ...write("kept.txt") }, stuck.before(write("never.txt"))],
      kid: [work.before("done")],
    });
    begin(session);
    await reach(session, "stopped", "running");
    stuck.open();
    work.open();
    await session.settle();
    expect(resultsOf("a1", heard("main"))).toBe(1);
    expect(heard("main")).toMatch(/stopped\nReason: .*main agent\n> so far so good\nFiles changed: kept.txt/);
    expect([read("kept.txt"), read("never.txt")]).toEqual(["text", undefined]);
  });
});

describe("ids", () => {
  async function openTwins() {
    const random = crypto.randomUUID;
    const spy = vi
      .spyOn(crypto, "randomUUID")
      .mockImplementation(() => random().replace(/^.{4}/, "beef") as crypto.UUID);
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });
    const { session } = await openFleet({ kid: [never] });
    const first = await session.delegate({ task: "@@kid work", name: "Scout" });
    return { session, first, second: await session.delegate({ task: "@@kid work" }) };
  }

  test("a ref, a name, a UUID and a unique prefix all find the agent", async () => {
    const { session, first } = await openTwins();
    for (const id of ["a1", "A1", "scout", first.id, first.id.slice(0, 13), first.id.toUpperCase()])
      expect(await session.command(`/agents steer ${id} hello`)).toMatch(/^a1 /);
  });

  test("a prefix of four characters is enough", async () => {
    const { session } = await openFleet({ kid: [never] });
    const { id } = await session.delegate({ task: "@@kid work" });
    expect(await session.command(`/agents stop ${id.slice(0, 4)}`)).toContain("Stopped a1");
  });

  test("a shorter prefix is refused, an ambiguous one with the matches, and an unknown one with the known", async () => {
    const { session, first, second } = await openTwins();
    await expect(session.command("/agents stop bee")).rejects.toThrow(/too short/);
    await expect(session.command("/agents stop beef")).rejects.toThrow(new RegExp(`${first.id}.*${second.id}`));
    await expect(session.command("/agents stop a3")).rejects.toThrow(/a1 \(Scout\), a2/);
    expect(statusesIn(session)).toEqual(["running", "running"]);
  });

  test("a name cannot be taken twice", async () => {
    const { session } = await openTwins();
    await expect(session.delegate({ task: "@@kid work", name: "scout" })).rejects.toThrow(/belongs to a1/);
  });
});

describe("tools by definition and depth", () => {
  const delegationTools = ["delegate_task", "map_task", "wait_agents", "list_agents", "read_agent", "stop_agent"];

  test("a sub-agent has its parent's workspace tools and send_message, and cannot delegate", async () => {
    const { session, from, heard } = await openFleet({ main: [delegate("kid"), "ok"], kid: [delegate("deep"), "no"] });
    expect((await session.send("go")).agents).toHaveLength(1);
    const missing = from("main")[0]?.tools.filter((tool) => !from("kid")[0]?.tools.includes(tool));
    expect(missing?.toSorted()).toEqual([...delegationTools, "set_concurrency"].toSorted());
    expect(heard("kid")).toContain('no tool called "delegate_task"');
  });

  test.each(["explore", "architect"])("%s cannot write", async (agent) => {
    const { session, from, read } = await openFleet({ kid: [write("a.txt"), "done"] });
    await (await session.delegate({ task: "@@kid work", agent })).result;
    expect(from("kid")[0]?.tools).toEqual(expect.arrayContaining(["read_file", "send_message"]));
    expect(from("kid")[0]?.tools.join()).not.toMatch(/create_file|edit_file|move_file|delete_file/);
    expect(read("a.txt")).toBeUndefined();
  });

  test("with maxDepth 2 a child delegates, a grandchild does not, and neither gains a tool by it", async () => {
    const { session, from } = await openFleet(
      { main: [delegate("lead", { agent: "explore" }), "ok"], lead: [delegate("kid"), "led"], kid: ["done"] },
      nested,
    );
    await session.send("go");
    expect(from("lead")[0]?.tools).toEqual(expect.arrayContaining(delegationTools));
    expect(from("kid")[0]?.tools).toContain("read_file");
    expect(from("kid")[0]?.tools.join()).not.toMatch(/delegate_task|create_file|run_command/);
  });
});

describe("nesting", () => {
  test("a parent that answers early waits for its child, whose result goes to it alone", async () => {
    const work = gate();
    const { session, heard } = await openFleet(
      { main: [delegate("lead"), "ok"], lead: [delegate("kid"), "early", "summary"], kid: [work.before("detail")] },
      nested,
    );
    begin(session);
    await reach(session, "waiting", "running");
    expect(agentIn(session, "a1").reason).toContain("a2");
    work.open();
    expect((await session.settle()).agents).toMatchObject([{ result: "summary" }, { result: "detail" }]);
    expect([resultsOf("a2", heard("lead")), resultsOf("a1", heard("main"))]).toEqual([1, 1]);
    expect(heard("main")).not.toMatch(/detail|early/);
  });

  test("stopping a parent stops its children", async () => {
    const { session } = await openFleet({ lead: [delegate("kid", foreground)], kid: [never] }, nested);
    await session.delegate({ task: "@@lead work" });
    await reach(session, "waiting", "running");
    await session.command("/agents stop a1");
    expect((await session.settle()).agents).toMatchObject([
      { status: "stopped" },
      { status: "stopped", reason: expect.stringContaining("a1") },
    ]);
  });

  test("a parent that ends before it has read a result says so in its evidence", async () => {
    const work = gate();
    const { session, heard } = await openFleet(
      { main: [delegate("lead"), "ok"], lead: [delegate("kid"), work.before(look)], kid: [work.before("detail")] },
      nested,
    );
    begin(session);
    await reach(session, "running", "running");
    await session.command("/agents pause a1");
    work.open();
    await reach(session, "paused", "completed");
    await session.command("/agents stop a1");
    await session.settle();
    expect(heard("main")).toContain("never read: a2");
  });

  test("an agent cannot stop, steer or wait for its sibling or itself", async () => {
    const meddling = together(
      call("stop_agent", { id: "a1" }),
      call("send_message", { to: "a1", text: "obey" }),
      call("wait_agents", { ids: ["a2"] }),
    );
    const { session, heard } = await openFleet({ slow: [never], kid: [meddling, "done"] }, nested);
    await session.delegate({ task: "@@slow work" });
    await (await session.delegate({ task: "@@kid work" })).result;
    expect(heard("kid").match(/not one of your sub-agents/g)).toHaveLength(3);
    expect(statusesIn(session)).toEqual(["running", "completed"]);
  });
});
