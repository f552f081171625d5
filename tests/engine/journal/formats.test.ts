// A journal of every released format opens whole, and its work goes on.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { openSession, scriptedModel } from "flotilla-agents";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";

const ID = "00000000-0000-4000-8000-000000000000";

function versionOf(path: string) {
  const database = new DatabaseSync(path, { readOnly: true });
  const { user_version } = database.prepare("PRAGMA user_version").get();
  database.close();
  return user_version;
}

test.each([1, 2])("format %i", async (format) => {
  const world = await openWorld();
  const fixture = new URL(`../../fixtures/format-${format}.db`, import.meta.url);
  const journal = join(world.home, ".flotilla", "sessions", "fixture", ID, "journal.db");
  cpSync(fixture, journal);

  const { stdout } = await world.run(["export", ID]);
  for (const part of ["Get the notes written", "+one", "checked", "Answer: teal", "compacted", "Move me"])
    expect(stdout).toContain(part);

  expect(versionOf(journal)).toBe(format);

  const model = scriptedModel(() => "All done.");
  const session = await openSession({ home: join(world.home, ".flotilla"), env: world.env, model, resume: ID });
  const { text, agents } = await session.settle();
  expect(await session.command("/agents diff a1")).toContain("have been undone");
  await session.close();
  expect(versionOf(journal)).toBe(2);
  expect(text).toBe("All done.");
  expect(agents).toMatchObject([
    {
      ref: "a1",
      status: "completed",
      result: "The notes are written.",
      files: ["log.txt", "notes.txt"],
      check: { passed: true },
      steps: 4,
    },
    { ref: "a2", status: "stopped", description: "Move me" },
    { ref: "a3", status: "stopped", reason: "halted by the user" },
    { ref: "a4", status: "completed", result: "All done.", steps: 2 },
    { ref: "a5", status: "paused" },
  ]);
});
