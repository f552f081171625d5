// /diff, /rewind and /fork, and what an agent's ending says about its files.

import { expect, test } from "vitest";
import { EDITING, withTrouble } from "../../support/changes.ts";
import { openChat, typedOn } from "../../support/chat.ts";

test("/diff is coloured, /rewind asks twice and gives the message back, and /fork shows the copy", async () => {
  const chat = await openChat({ ...EDITING, terminal: { rows: 40 } });
  await chat.send("FIRST");
  await chat.shows("Noted.");
  await chat.send("edit it");
  await chat.shows(/● Run[\s\S]*Noted\./);
  await chat.send("/diff");
  await chat.shows(/a\.txt \+1 -1\n.*same\n.*- old\n.*\+ new/);
  expect(chat.seen.bytes).toContain("\x1b[32mnew");

  async function pickLatest() {
    await chat.send("/rewind");
    await chat.shows(/❯ edit it .*1 turn back\n +FIRST .*2 turns back/);
    chat.press("enter");
    await chat.shows(/to before "edit it"\?\n❯ Cancel\n +Conversation and files.*\n +Conversation only/);
  }
  await pickLatest();
  chat.press("enter");
  await chat.hides("Cancel");
  expect(chat.world.read("a.txt")).toContain("new");
  await pickLatest();
  chat.press("down", "enter");
  await chat.shows(/forgotten its last turn[\s\S]*› \/rewind\n +Rewound to before "edit it"\. Restored a\.txt/);
  expect([chat.world.read("a.txt"), typedOn(chat)]).toEqual(["same\nold\n", "edit it"]);

  chat.press("ctrl+c");
  await chat.send("/fork");
  expect(await chat.shows(/› FIRST\s+● Noted\.\s+· This is session/)).not.toContain("edit it");
  await chat.send("/rewind 1 chat");
  await chat.shows("The files stay as they are.");
  expect(typedOn(chat)).toBe("FIRST");
});

test("an ending shows a conflict's lines, overwritten work and uncertain files", async () => {
  const chat = await withTrouble((options) => openChat({ ...options, terminal: { rows: 50 } }));
  const conflict = /\n +<{7} parent.*\n +mine\n +={7}\n +theirs\n +>{7} agent/;
  await chat.send("go");
  const screen = await chat.shows("All over.");
  expect(screen).toMatch(conflict);
  expect(screen).toContain("! Its commands overwrote work that it had not seen: b.txt (work of a2)");
  expect(screen).toMatch(/perhaps not by it: (left|right)/);
  await chat.send("/agents view a2");
  await chat.shows(/Esc back[\s\S]*! Its work was overwritten: b\.txt \(by a3\)/);
  await chat.send("/agents view a1");
  await chat.shows(conflict);
});
