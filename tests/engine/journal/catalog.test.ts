// Lists of sessions come from cached summaries, which must never outlive what they sum up.
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SessionHub } from "../../../src/engine/index.ts";
import { openWorld } from "../../support/cli.ts";
import { journalPath } from "../../support/journal.ts";
import { openFleet } from "../../support/library.ts";

test("a summary that is missing, broken or older than its journal is made again", async () => {
  const world = await openWorld({ scripts: { main: [{ text: "ok" }] } });
  await world.run(["-p", "Paint the hull"]);
  const journal = journalPath(world.home);
  const summary = join(dirname(journal), "summary.json");
  const list = async () => (await world.run(["sessions"])).stdout;

  rmSync(summary);
  expect(await list()).toContain("Paint the hull");
  writeFileSync(summary, "{");
  expect(await list()).toContain("Paint the hull");
  writeFileSync(journal, "no longer a database");
  expect(await list()).toContain("unreadable");
});

test("a server's long list follows sessions that open, work and close in another process's hands", async () => {
  const { session, open, home, env } = await openFleet({ main: ["ok"] });
  await session.send("The first");
  await session.close();
  const folder = dirname(journalPath(home));
  for (let copy = 0; copy < 120; copy++) cpSync(folder, `${folder}-${copy}`, { recursive: true });
  const hub = new SessionHub({ home, env });
  onTestFinished(() => hub.close());
  expect(hub.list()).toHaveLength(121);

  const next = await open();
  await next.send("The second");
  expect(hub.list()[0]).toMatchObject({ title: "The second", isLive: true });
  await next.close();
  expect(hub.list()[0]).toMatchObject({ title: "The second", isLive: false });
  expect(hub.list()).toHaveLength(122);
});
