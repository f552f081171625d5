import { describe, expect, test } from "vitest";
import { agentIn, begin, fail, look, reach, statusesIn, write } from "../../support/fleet.ts";
import { call, delegate, type FleetOptions, openFleet, type Scripts, together } from "../../support/library.ts";
import { gate, never } from "../../support/wait.ts";

const nested = { settings: { subagents: { maxDepth: 2 } } };
const echo = ({ news }: { news: string }) => news;

/** A fleet in which a1 holds `src` until `release` is called. */
async function openHeld(scripts: Scripts, options?: FleetOptions) {
  const hold = gate();
  const fleet = await openFleet({ main: ["ok"], holder: [hold.before(look), "done"], ...scripts }, options);
  const { session } = fleet;
  await session.delegate({ task: "@@holder work", description: "hold", paths: ["src"] });
  await hold.reached;
  async function pause() {
    await session.command("/agents pause a1");
    hold.open();
    await expect.poll(() => agentIn(session, "a1").status).toBe("paused");
  }
  return { ...fleet, release: hold.open, pause };
}

describe("a scope", () => {
  test.each([
    ["src", "src/deep/a.ts", "src-old/a.ts"],
    ["./src/", "src/a.ts", "src/../a.ts"],
    ["notes.md", "notes.md", "notes.md.bak"],
    ["src/**/*.test.ts", "src/deep/a.test.ts", "src/deep/a.ts"],
    ["app/[id]", "app/[id]/page.ts", "app/other/page.ts"],
  ])("of %s lets the agent write %s and not %s", async (path, inside, outside) => {
    const { session, read } = await openFleet({ kid: [together(write(inside), write(outside)), echo] });
    const { result } = await (await session.delegate({ task: "@@kid work", paths: [path] })).result;
    expect([read(inside), read(outside)]).toEqual(["text", undefined]);
    expect(result).toContain("outside your paths");
  });

  test("binds edits, moves and deletions, and not reading", async () => {
    const attempts = together(
      call("edit_file", { path: "out.txt", old_text: "outer", new_text: "x" }),
      call("delete_file", { path: "out.txt" }),
      call("move_file", { from: "out.txt", to: "src/taken.txt" }),
      call("move_file", { from: "src/in.txt", to: "given.txt" }),
    );
    const { session, read, heard } = await openFleet(
      { kid: [call("read_file", { path: "out.txt" }), attempts, "done"] },
      { files: { "out.txt": "outer", "src/in.txt": "inner" } },
    );
    expect((await (await session.delegate({ task: "@@kid work", paths: ["src"] })).result).files).toEqual([]);
    expect(heard("kid")).toContain("outer");
    expect(heard("kid").match(/outside your paths/g)).toHaveLength(4);
    expect([read("out.txt"), read("src/in.txt")]).toEqual(["outer", "inner"]);
  });

  test("still binds an agent that is resumed without one", async () => {
    const { session, read } = await openFleet({ kid: ["done", write("out.txt"), echo] });
    await (await session.delegate({ task: "@@kid work", paths: ["src"] })).result;
    const { result } = await (await session.delegate({ task: "more", resume: "a1" })).result;
    expect([result, read("out.txt")]).toEqual([expect.stringContaining("outside your paths"), undefined]);
  });
});

describe("an agent whose claim overlaps another's", () => {
  test("stays queued, the parent and the user are told for whom, and others pass it", async () => {
    const { session, heard, from, release } = await openHeld({
      main: [together(delegate("kid", { paths: ["src/a.ts"] }), delegate("other", { paths: ["docs"] })), "ok"],
      kid: ["done"],
      other: ["done"],
    });
    begin(session);
    await reach(session, "running", "queued", "completed");
    await expect.poll(() => heard("main")).toMatch(/a2 .* is queued.*claim of a1/);
    expect(await session.command("/agents")).toMatch(/a2 +queued.*claim of a1/);
    expect(from("kid")).toEqual([]);
    release();
    await reach(session, "completed", "completed", "completed");
  });

  test("tells the parent whom it waits for, also when at first it waited only for a slot", async () => {
    const slots = gate();
    const scoped = (name: string) => delegate(name, { paths: ["src"] });
    const { session, heard } = await openFleet(
      {
        main: [together(delegate("slow1"), delegate("slow2"), scoped("kid1"), scoped("kid2")), "ok"],
        slow: [slots.before("done")],
        kid: [never],
      },
      { settings: { subagents: { maxConcurrent: 2 } } },
    );
    begin(session);
    await expect.poll(() => session.report().text).toBe("ok");
    slots.open();
    await expect.poll(() => heard("main")).toContain("Result of a2");
    expect(heard("main")).toMatch(/a4 .*claim of a3/);
  });

  test("starts when the holder fails", async () => {
    const work = gate();
    const { session } = await openFleet({ holder: () => work.before("")().then(fail), kid: ["done"] });
    await session.delegate({ task: "@@holder work", paths: ["src"] });
    await session.delegate({ task: "@@kid work", paths: ["."] });
    expect(statusesIn(session)).toEqual(["running", "queued"]);
    work.open();
    await reach(session, "failed", "completed");
  });

  test.each([true, false])("is told how to free a paused holder (background: %s)", async (background) => {
    const { session, heard, pause } = await openHeld({
      main: [delegate("kid", { paths: ["src"], background }), "ok"],
      kid: ["done"],
    });
    await pause();
    expect((await session.send("go")).status).toBe("completed");
    for (const text of [heard("main"), agentIn(session, "a2").reason])
      expect(text).toMatch(/a1 is paused.*\/agents resume a1.*\/agents stop a1/);
    await session.command("/agents stop a1");
    expect((await session.settle()).agents[1]?.status).toBe("completed");
  });

  test.each(["/agents stop a1", "/agents resume a1", "/bg cancel a1"])(
    "waits for a halted holder across a reopening, until %s",
    async (command) => {
      const { session, open, release } = await openHeld({ kid: ["done"] });
      await session.command("/halt");
      await session.close();
      release();
      const reopened = await open({ resume: session.id });
      await reopened.delegate({ task: "@@kid work", paths: ["src"] });
      expect((await reopened.settle()).agents[1]).toMatchObject({
        status: "queued",
        reason: expect.stringContaining("a1 is halted"),
      });
      await reopened.command(command);
      expect((await reopened.settle()).agents[1]?.status).toBe("completed");
    },
  );

  test("does not wait for a claim of another session, or for one that /stop released", async () => {
    const { session, open } = await openHeld({ kid: ["done"] });
    const overlapping = { task: "@@kid work", paths: ["src"] };
    expect((await (await (await open()).delegate(overlapping)).result).status).toBe("completed");
    await session.command("/halt");
    await session.command("/stop");
    expect((await (await session.delegate(overlapping)).result).status).toBe("completed");
  });
});

describe("a write into another's claim", () => {
  const writer = [write("src/a.ts"), echo];
  const kid = { task: "@@kid work" };

  test("waits for it without a slot, and then lands", async () => {
    const { session, read, release } = await openHeld(
      { kid: writer, other: ["done"] },
      { settings: { subagents: { maxConcurrent: 2 } } },
    );
    await session.delegate(kid);
    await session.delegate({ task: "@@other work" });
    await reach(session, "running", "waiting", "completed");
    expect([agentIn(session, "a2").reason, read("src/a.ts")]).toEqual([expect.stringContaining("a1"), undefined]);
    release();
    await session.settle();
    expect(read("src/a.ts")).toBe("text");
  });

  test("does not overwrite what the holder wrote while it waited", async () => {
    const hold = gate();
    const { session, read } = await openFleet({
      holder: [hold.before(write("src/a.ts", "the holder's")), "done"],
      kid: writer,
    });
    await session.delegate({ task: "@@holder work", paths: ["src"] });
    const { result } = await session.delegate(kid);
    await reach(session, "running", "waiting");
    hold.open();
    expect([(await result).result, read("src/a.ts")]).toEqual([expect.stringContaining("a1"), "the holder's"]);
  });

  test("is never made if the writer is stopped while it waits", async () => {
    const { session, read, release } = await openHeld({ kid: writer });
    await session.delegate(kid);
    await reach(session, "running", "waiting");
    await session.command("/agents stop a2");
    release();
    await session.settle();
    expect(read("src/a.ts")).toBeUndefined();
  });

  test("fails as soon as the holder pauses, and names it", async () => {
    const { session, read, pause } = await openHeld({ kid: writer });
    const { result } = await session.delegate(kid);
    await reach(session, "running", "waiting");
    await pause();
    expect([(await result).result, read("src/a.ts")]).toEqual([expect.stringContaining("a1 is paused"), undefined]);
  });

  test("fails at once if the holder is halted", async () => {
    const { session, read } = await openHeld({ kid: writer });
    await session.command("/halt");
    const { result } = await (await session.delegate(kid)).result;
    expect([result, read("src/a.ts")]).toEqual([expect.stringContaining("a1 is halted"), undefined]);
  });

  test("fails at once for the main agent, which may write elsewhere", async () => {
    const { session, read } = await openHeld({ main: [together(write("src/a.ts"), write("b.ts")), echo] });
    begin(session);
    await expect.poll(() => session.report().text).toContain("src/a.ts is claimed by a1");
    expect([read("src/a.ts"), read("b.ts")]).toEqual([undefined, "text"]);
  });

  test("never deadlocks two holders of the same path", async () => {
    // A halted child that is resumed before its parent leaves that family, with the claim that it had borrowed.
    const work = gate();
    const { session, heard } = await openFleet(
      {
        main: ["ok"],
        lead: [delegate("kid", { paths: ["src/a"], background: false }), write("src/a/lead.ts"), "led"],
        kid: [work.before(write("src/a/kid.ts")), "done"],
      },
      nested,
    );
    await session.send("hi");
    await session.delegate({ task: "@@lead work", paths: ["src"] });
    await work.reached;
    await session.command("/halt");
    await session.command("/agents resume a2");
    await session.command("/agents resume a1");
    await reach(session, "waiting", "running");
    work.open();
    await session.settle();
    expect(statusesIn(session)).toEqual(["completed", "completed"]);
    expect(heard("kid")).toMatch(/claimed by a1.*deadlock/);
  });
});

describe("children", () => {
  test("borrow their parent's claim, with paths or without, and are bound by its scope", async () => {
    const { session, read, heard } = await openFleet(
      {
        lead: [
          together(delegate("kid1"), delegate("kid2", { paths: ["src/b"] }), delegate("kid3", { paths: ["docs"] })),
          "led",
        ],
        kid1: [together(write("src/a.ts"), write("out.ts")), "done"],
        kid2: [write("src/b/b.ts"), "done"],
      },
      nested,
    );
    await session.delegate({ task: "@@lead work", paths: ["src"] });
    await session.settle();
    expect(statusesIn(session)).toEqual(["completed", "completed", "completed"]);
    expect(["src/a.ts", "src/b/b.ts", "out.ts"].map(read)).toEqual(["text", "text", undefined]);
    expect(heard("lead")).toContain("docs is outside your own paths");
  });

  test("take turns at a borrowed path, and their parent waits for them too", async () => {
    const work = gate();
    const scoped = (name: string) => delegate(name, { paths: ["src/a"] });
    const { session, read } = await openFleet(
      { lead: [together(scoped("kid1"), scoped("kid2")), write("src/a/a.ts"), "led"], kid: [work.before("done")] },
      nested,
    );
    await session.delegate({ task: "@@lead work", paths: ["src"] });
    await reach(session, "waiting", "running", "queued");
    work.open();
    await session.settle();
    expect([statusesIn(session), read("src/a/a.ts")]).toEqual([Array(3).fill("completed"), "text"]);
  });
});
