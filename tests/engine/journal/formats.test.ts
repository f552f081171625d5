// A journal of every released format opens whole, and its work goes on.

import { cpSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { openSession, scriptedModel } from "flotilla-agents";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";

const ID = "00000000-0000-4000-8000-000000000000";

const versionOf = (path: string) => query(path, "PRAGMA user_version")[0].user_version;

function query(path: string, sql: string) {
  const database = new DatabaseSync(path);
  const rows = database.prepare(sql).all();
  database.close();
  return rows;
}

async function worldWith(format: number) {
  const world = await openWorld();
  const journal = join(world.home, ".flotilla", "sessions", "fixture", ID, "journal.db");
  cpSync(new URL(`../../fixtures/format-${format}.db`, import.meta.url), journal);
  return { world, journal };
}

test.each([1, 2])("format %i", async (format) => {
  const { world, journal } = await worldWith(format);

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

test("a kill in the middle of the upgrade leaves format 1 whole, and the next opening upgrades it", async () => {
  const { world, journal } = await worldWith(1);
  const before = query(journal, "SELECT * FROM events");
  const sqlite = createRequire(import.meta.url).resolve("@photostructure/sqlite");
  world.write(
    "kill.cjs",
    `require(${JSON.stringify(sqlite)});
     const native = Object.values(require.cache).find(({ id }) => id.endsWith(".node")).exports;
     native.DatabaseSync = class extends native.DatabaseSync {
       exec(sql) {
         if (!sql.includes("ALTER TABLE")) return super.exec(sql);
         super.exec("PRAGMA cache_size = 1;" + sql);
         process.kill(process.pid, "SIGKILL");
       }
     };`,
  );
  const reopen = ["--resume", ID, "--model", "local/big", "-p", "/agents stop all"];
  Object.assign(world.env, { NODE_OPTIONS: "--require ./kill.cjs" });
  const killed = world.start(reopen);
  await killed.exited;
  expect(killed.child.signalCode).toBe("SIGKILL");
  expect(versionOf(journal)).toBe(1);
  expect(query(journal, "SELECT * FROM events")).toEqual(before);

  Object.assign(world.env, { NODE_OPTIONS: "" });
  expect((await world.run(reopen)).stdout).toContain("Stopped a5");
  expect(versionOf(journal)).toBe(2);
  const after = query(journal, "SELECT * FROM events").slice(0, before.length);
  expect(after).toMatchObject(before.map((row) => ({ ...row, agent: JSON.parse(row.fact).agent ?? null })));
  const isEnd = ({ at }, index) => (at === after[index + 1]?.at ? 0 : 1);
  expect(after.map((row) => row.ends_commit)).toEqual(after.map(isEnd));
});

test.each([
  ["ends in the middle of a commit", "DELETE FROM events WHERE seq > 2", "the events after 2 are missing"],
  ["files an event under another agent", "UPDATE events SET agent = 'x' WHERE seq = 20", "event 20 is filed under"],
])("a journal that %s is refused, and left as it is", async (_, damage, message) => {
  const { world, journal } = await worldWith(2);
  query(journal, damage);
  const bytes = readFileSync(journal);
  const { code, stderr } = await world.run(["--resume", ID, "-p"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) });
  expect(readFileSync(journal).equals(bytes)).toBe(true);
});
