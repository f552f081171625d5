import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SessionHub } from "../../src/engine/index.ts";
import { openStarter } from "../engine/remote/support.ts";
import { openWorld } from "../support/cli.ts";
import { makeRepository } from "../support/git.ts";
import { journalPath } from "../support/journal.ts";
import { call, openFleet, type Scripts } from "../support/library.ts";
import { openTerminal } from "../support/terminal.ts";
import { gate } from "../support/wait.ts";

const ALL = ["clean", "--older-than", "0s"];

/** Sessions are made through the library, which is quicker, in the home of the command. */
async function openHome(scripts: Scripts = {}) {
  const world = await openWorld({ files: { "a.txt": "a\n" } });
  const home = join(world.home, ".flotilla");
  const fleet = await openFleet({ main: ["ok"], ...scripts }, { home, cwd: world.cwd });
  const folder = dirname(journalPath(home));
  return { ...fleet, world, home, folder, clean: async (args = ALL) => (await world.run(args)).stdout };
}

test("it shows what is kept, and removes ended sessions only once they are old enough", async () => {
  const { session, world, home, folder, clean } = await openHome();
  await session.send("go");
  await session.close();
  world.write(join(folder, "snapshots/pack"), "x".repeat(2_100_000));
  world.write(join(home, "models/small.gguf"), "x".repeat(4_100_000));

  const shown = await clean(["clean"]);
  expect(shown).toMatch(/3 MB +Sessions .*\n +5 MB +Downloaded models/);
  expect(shown).toMatch(new RegExp(`3 MB +1 +[\\d-]{10} +${world.cwd}\n`));
  expect(await clean(["clean", "--older-than", "2w"])).toBe("Removed no session older than 2w.\n");
  expect(await clean()).toBe("Removed 1 session older than 0s, and freed 3 MB.\n");
  expect([readdirSync(dirname(folder)), existsSync(join(home, "models/small.gguf"))]).toEqual([[], true]);
});

test("it keeps sessions that are open, unfinished, paused, unmerged or unreadable, and says why", async () => {
  const [work, more] = [gate(), gate()];
  const { session, open, world, folder, clean } = await openHome({
    w: [work.before("done")],
    v: [more.before("done")],
    u: [call("create_file", { path: "b.txt", content: "b" }), "done"],
  });
  makeRepository(world);
  await session.close();
  writeFileSync(join(folder, "journal.db"), "damaged");

  const unfinished = await open();
  await unfinished.delegate({ task: "@@w" });
  await work.reached;
  await unfinished.close();

  const halted = await open();
  await halted.delegate({ task: "@@v", paths: ["src"] });
  await more.reached;
  await halted.command("/halt");
  await halted.close();

  const unmerged = await open({ settings: { permissions: { mode: "all" } } });
  await (await unmerged.delegate({ task: "@@u", isolation: "worktree", check: "false" })).result;
  await unmerged.close();

  const live = await open();
  await live.send("go");

  const said = await clean();
  const reasons = [
    [session, "cannot be read"],
    [unfinished, "unfinished work"],
    [halted, "paused or halted"],
    [unmerged, "unmerged work of a1"],
    [live, "is open"],
  ] as const;
  for (const [{ id }, why] of reasons) expect(said).toMatch(new RegExp(`${id.slice(0, 8)}.*${why}`));
  expect(readdirSync(dirname(folder)).sort()).toEqual(reasons.map(([{ id }]) => id).sort());

  rmSync(join(dirname(folder), unmerged.id, "worktrees"), { recursive: true });
  expect(await clean(), "once the user has discarded the worktree").toContain("Removed 1 session");
});

test("a background session stays as long as its starter does", async () => {
  const world = await openStarter({ scripts: { away: [{ text: "done" }] } });
  const { sessionId } = await world.json("go");
  await world.noneLeft();
  const starter = world.start(["--resume", sessionId, "-p", "/bg touch began; sleep 60"]);
  await expect.poll(() => existsSync(join(world.cwd, "began")), { timeout: 20_000 }).toBe(true);
  expect((await world.run(ALL)).stdout).toMatch(/Removed no session[\s\S]*started it/);
  starter.child.kill();
  await starter.exited;
  expect((await world.run(ALL)).stdout).toContain("Removed 2 sessions");
});

test("a private chat stays while it has documents", async () => {
  const world = await openWorld();
  const home = join(world.home, ".flotilla");
  const hub = new SessionHub({ home, env: world.env });
  onTestFinished(() => hub.close());
  const [id] = [await hub.create({}), await hub.create({})];
  world.write(join(home, "chats", id, "book.md"), "words");
  expect((await world.run(ALL)).stdout).toMatch(/Removed 1 session[\s\S]*it has documents/);
  expect(readdirSync(join(home, "chats"), { recursive: true })).toEqual([id, `${id}/book.md`]);
});

test("what an interrupted cleaning left is in no list, and goes with the next", async () => {
  const { session, folder, clean } = await openHome();
  await session.send("go");
  await session.close();
  renameSync(folder, join(dirname(folder), `.removed-${session.id}`));
  mkdirSync(join(dirname(folder), ".being-created"));
  expect(await clean(["sessions"])).toContain("no sessions");
  expect(await clean(["clean", "--older-than", "30d"])).toContain("freed");
  expect(readdirSync(dirname(folder))).toEqual([".being-created"]);
});

test.each([
  [["--older-than", "30"], /such as 30d/],
  [["--older-than", "6m"], /minutes or months/],
  [["--older-than", "30", "days"], /one time/],
])("clean %j is refused", async (args, cause) => {
  const { run } = await openWorld();
  expect(await run(["clean", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
});

test.each(["clean up the tests", "acp needs tests"])("%s is a prompt, and not a subcommand", async (prompt) => {
  const world = await openWorld({ scripts: { main: [{ text: "TIDIED" }] } });
  await openTerminal(world, prompt.split(" ")).shows(/TIDIED/);
  expect(world.server.requests[0]?.told).toContain(prompt);
});
