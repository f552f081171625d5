import { expect, test } from "vitest";
import { expectAccessible, gone, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { EDITING, withTrouble } from "../../../support/changes.ts";
import { calling } from "../../../support/wired.ts";

useBrowser();

test("buttons show the changes, rewind after asking, and fork", async () => {
  const { page, chat, box, say, click, world } = await openApp({ ...EDITING, attached: true });
  const dialog = page.getByRole("dialog");
  const rewinds = chat.getByRole("button", { name: "Rewind to here" });
  await say("FIRST");
  await shows(chat, "Noted. Details");
  await say("edit it");
  await shows(chat, /Run .*Noted\. Details/);
  await click("Changes");
  await shows(dialog, "a.txt +1 −1", "2 - old 2 + new");
  await click("Close");

  await rewinds.last().press("Enter");
  await shows(dialog, 'Go back 1 turn, to before "edit it"?');
  await page.keyboard.press("Enter");
  await gone(dialog);
  expect(world.read("a.txt")).toContain("new");
  await rewinds.last().press("Enter");
  await click(/^Conversation and files/);
  await holds(box.and(page.locator(":focus")), "edit it");
  await shows(chat, /FIRST Noted\. Details Rewound: [^.]* last turn\. \/rewind Rewound .* Restored a\.txt/);
  expect(world.read("a.txt")).toContain("old");
  await click(/^Rewound/);
  await shows(chat, /last turn\. edit it Run/);
  expect(await rewinds.count()).toBe(1);
  await page.setViewportSize(PHONE);
  await expectAccessible(page);

  const original = page.url();
  await click("Fork");
  await shows(chat, /^FIRST Noted\. Details \/fork This is session .* a copy/);
  expect(page.url()).not.toBe(original);
  await box.fill("typed already");
  await rewinds.click();
  await click(/^Conversation only/);
  await shows(chat, "The files stay as they are.");
  await holds(box, "typed already");
});

test("a task of the user's is counted apart, and its card counts a whole rewrite and tells of an undo", async () => {
  const text = (word: string) => Array.from({ length: 900 }, (_, line) => `${line} ${word.repeat(34)}\n`).join("");
  const { page, chat, card, question, say, click, unfold, web } = await openApp({
    on: { ask: calling(["ask_user", { question: "Which?" }]) },
    scripts: {
      big: [
        ...["old", "new"].map((word) => calling(["create_file", { path: "big.txt", content: text(word) }])),
        { text: "Rewritten." },
        { text: "No." },
      ],
    },
  });
  await say("ask");
  await question.getByRole("textbox").fill("the blue one");
  await page.keyboard.press("Enter");
  await shows(chat, "Answer: the blue one Noted. Details");
  await click("Details");
  await shows(chat, "Sub-agents dispatched 0");
  const figures = await chat.locator(".details-body").innerText();

  await say("/bg: @@big rewrite it");
  await shows(chat, /dispatched 0 .* Completed Rewritten\. .* Details/);
  const commands = `${new URL(page.url()).pathname}/commands`;
  await web.call("POST", commands, { type: "settle" });
  await chat.getByRole("button", { name: "Details" }).last().click();
  await shows(chat.locator(".details-body").last(), "Sub-agents dispatched 1");
  expect(await chat.locator(".details-body").first().innerText()).toBe(figures);

  await unfold("a1");
  await shows(card("a1"), "big.txt +900 −900");
  await say("/agents resume a1 anything else?");
  await shows(card("a1"), "Completed", "Run 2 ·", "Review or undo");
  await page.getByRole("button", { name: "Documents 1" }).waitFor();
  await web.call("POST", commands, { type: "input", text: "/agents undo a1" });
  for (const _ of ["at once", "after a reload"]) {
    await shows(card("a1"), "Its changes were undone");
    await page.getByRole("button", { name: "Documents", exact: true }).waitFor();
    await page.reload();
  }
});

test("a card shows a conflict's lines, overwritten work and uncertain files", async () => {
  const { chat, say, card, unfold } = await withTrouble((options) => openApp({ ...options, attached: true }));
  await say("go");
  await shows(card("a1"), "Failed");
  for (const ref of ["a2", "a3", "a4", "a5"]) await shows(card(ref), "Completed");
  await shows(chat, "All over.");
  await shows(card("a2"), "Its work was overwritten: b.txt (by a3)");
  await shows(card("a3"), "overwrote work that it had not seen: b.txt (work of a2)");
  expect(await card("a1").innerText()).not.toContain("<<<");
  for (const ref of ["a1", "a4", "a5"]) await unfold(ref);
  expect(await card("a1").locator("pre").last().innerText()).toMatch(/<{7} parent.*\nmine\n={7}\ntheirs\n/);
  await shows(chat, /perhaps not by it: (left|right)/);
});
