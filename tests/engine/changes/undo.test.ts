// /agents diff and /agents undo.

import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutChange } from "../../../src/engine/workspace/index.ts";
import { openChat } from "../../support/chat.ts";
import { recordDelegation } from "../../support/crash-points.ts";
import { stored } from "../../support/journal.ts";
import { call, openFleet, scratchFolders, together } from "../../support/library.ts";
import { gate } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";

const TEXT = "\ufeffone\r\ntwo\r\nthree\r\n";
const edit = (old_text: string, new_text: string) => call("edit_file", { path: "a.txt", old_text, new_text });

test("one agent's changes are shown and taken back after a restart, and those of others stay", async () => {
  const logo = Buffer.from([0, 255, 1]);
  const first = [
    together(edit("one", "ONE"), call("create_file", { path: "new/made.txt", content: "made\n" })),
    together(
      call("move_file", { from: "old.txt", to: "moved.txt" }),
      call("delete_file", { path: "logo.png" }),
      call("run_command", { command: "touch touched" }),
    ),
    "ok",
  ];
  const files = { "a.txt": TEXT, "old.txt": "old\n", "logo.png": logo };
  const fleet = await openFleet(
    { first, second: [edit("two", "TWO"), "ok"], main: ["ok"] },
    { files, settings: { permissions: { mode: "all" } } },
  );
  const { read, cwd } = fleet;
  chmodSync(join(cwd, "logo.png"), 0o750);
  for (const name of ["first", "second"])
    await (await fleet.session.delegate({ task: `@@${name} go`, description: name })).result;
  await fleet.session.close();

  const session = await fleet.open({ resume: fleet.session.id });
  const diff = await session.command("/agents diff a1");
  for (const part of [
    "+\ufeffONE",
    "+made",
    "--- old.txt\n+++ /dev/null",
    "logo.png, a binary or empty file, was deleted",
    "touched, a binary or empty file, was created",
  ])
    expect(diff).toContain(part);
  expect(diff).not.toContain("TWO");
  expect(await session.command("/agents undo a1")).toContain("Commands had changed touched.");
  expect(["a.txt", "old.txt", "moved.txt", "new", "touched"].map(read)).toEqual([
    TEXT.replace("two", "TWO"),
    "old\n",
    undefined,
    undefined,
    undefined,
  ]);
  expect([readFileSync(join(cwd, "logo.png")), statSync(join(cwd, "logo.png")).mode & 0o777]).toEqual([logo, 0o750]);
  await expect(session.command("/agents undo a1")).rejects.toThrow("undone already");
  await session.send("hello");
  expect(fleet.model.requests.at(-1).news).toContain("The user undid the changes of a1");
});

test("an undo that a crash cuts short is finished, and the main agent is told", async () => {
  const folders = scratchFolders({ "a.txt": TEXT });
  const { crashPoints, goOn } = await recordDelegation(
    folders,
    { w: [edit("one", "ONE"), "ok"] },
    { task: "@@w go" },
    (session) => session.command("/agents undo a1"),
  );
  expect(crashPoints.some((restore) => restore() ?? stored(folders.home, "batch_began").length > 0)).toBe(true);
  await goOn();
  expect(folders.read("a.txt")).toBe(TEXT);
  expect(JSON.stringify(stored(folders.home, "letter_queued"))).toContain("The user undid the changes of a1");
});

test("an overlap, a claim or an agent still at work refuses all of it", async () => {
  const [working, holding] = [gate(), gate()];
  const w = [together(edit("one", "ONE"), call("create_file", { path: "b.txt", content: "b" })), working.before("ok")];
  const { session, read, write } = await openFleet({ w, holder: [holding.before("ok")] }, { files: { "a.txt": TEXT } });
  const undo = () => session.command("/agents undo a1");
  await session.delegate({ task: "@@w go" });
  await working.reached;
  await expect(undo()).rejects.toThrow("still at work");
  working.open();
  await session.settle();
  await session.delegate({ task: "@@holder go", paths: ["b.txt"] });
  await expect(undo()).rejects.toThrow("b.txt is claimed by a2");
  holding.open();
  await session.settle();
  write("a.txt", TEXT.replace("one", "ONE, edited by hand"));
  await expect(undo()).rejects.toThrow("overlap these in a.txt");
  expect(read("b.txt")).toBe("b");
});

test("main is the main agent's last turn, and the terminal colours it", async () => {
  const editing = (old_text: string) =>
    calling(["edit_file", { path: "a.txt", old_text, new_text: old_text.toUpperCase() }]);
  const chat = await openChat({ on: { first: editing("one"), second: editing("three") }, files: { "a.txt": TEXT } });
  for (const [index, word] of ["first", "second"].entries()) {
    await chat.send(word);
    await chat.shows(new RegExp(`(Noted[\\s\\S]*){${index + 1}}`));
  }
  await chat.send("/agents diff main");
  expect((await chat.shows(/diff main\n +a\.txt \+1 -1/)).split("diff main")[1]).toMatch(/3 - three\n +3 \+ THREE/);
  await chat.send("/agents undo main");
  await chat.shows("Undid the changes");
  expect(chat.world.read("a.txt")).toBe(TEXT.replace("one", "ONE"));
});

test("whatever two agents do to different lines, either's change can be taken out alone", () => {
  const fate = fc.record({ by: fc.constantFrom("nobody", "first", "second"), lines: fc.nat(2) });
  const holds = fc.property(fc.array(fate, { maxLength: 12 }), (fates) => {
    const after = (...who: string[]) =>
      Buffer.from(
        fates
          .map(
            ({ by, lines }, index) =>
              `fixed ${index}\n${who.includes(by) ? `${by} ${index}\n`.repeat(lines) : `line ${index}\n`}`,
          )
          .join(""),
      );
    expect(String(withoutChange(after("first", "second"), after(), after("first")))).toBe(String(after("second")));
  });
  fc.assert(holds, { seed: 8, numRuns: 300 });
});

test("a line that somebody has put back already is not put back twice", () => {
  const [now, before, after] = ["1\n2\n3\nfour\n", "1\n2\n3\n4\n", "1\n3\n4\n"].map((text) => Buffer.from(text));
  expect(String(withoutChange(now, before, after))).toBe("1\n2\n3\nfour\n");
});
