// `flotilla sessions`: titles, searching and deleting.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SessionHub } from "../../src/engine/index.ts";
import { makeRepository } from "../support/git.ts";
import { openTerminal } from "../support/terminal.ts";
import { calling, openWired } from "../support/wired.ts";

test("a session is titled by a telling message, found by its words, renamed, and deleted only after a yes", async () => {
  const world = await openWired({ scripts: { main: [{ text: "Rome is LOVELY in Mäy." }] } });
  const { session, run } = world;
  const found = async (...words: string[]) => (await run(["sessions", "--search", ...words])).stdout;
  await session.send("hello");
  await session.send("Plan the summer holiday");
  expect(await found("mäy", "love")).toContain("Plan the summer holiday");
  await session.command('/rename "Italy, at last"');
  expect(await found("italy summer")).toContain("Italy, at last\n");
  expect(await found("rome paris")).toContain("No session has");
  expect((await run(["sessions", "--delete", session.id])).stderr).toContain("it is open");
  await session.close();
  for (const [answer, outcome] of [
    ["", "Nothing was deleted"],
    ["y", "Deleted session"],
  ]) {
    const terminal = openTerminal(world, ["sessions", "--delete", session.id.slice(0, 8)]);
    await terminal.shows("for good?");
    terminal.type(`${answer}\r`);
    await terminal.shows(outcome);
  }
  expect((await run(["sessions"])).stdout).toContain("no sessions");
});

test("a server renames a closed session without opening it, and keeps one that has unmerged work", async () => {
  const w = [calling(["create_file", { path: "a", content: "x" }]), { fault: "no-credit" as const }];
  const { session, finish, cwd, home, env } = await openWired({
    scripts: { w },
    files: { b: "" },
    settings: { permissions: { mode: "all" } },
  });
  makeRepository({ cwd, env });
  await finish("w", { isolation: "worktree" });
  await session.close();
  const hub = new SessionHub({ home: join(home, ".flotilla"), env });
  onTestFinished(() => hub.close());
  await hub.rename(session.id, "Half\ndone");
  expect(await hub.search("half")).toMatchObject([{ title: "Half done", isLive: false }]);
  await expect(hub.delete(session.id)).rejects.toThrow("unmerged work of a1");
  expect(hub.image(session.id, "../journal.db")).toBeUndefined();
});
