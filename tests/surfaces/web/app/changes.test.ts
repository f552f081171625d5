import { expect, test } from "vitest";
import { expectAccessible, gone, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { EDITING, withTrouble } from "../../../support/changes.ts";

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

test("a card shows a conflict's lines, overwritten work and uncertain files", async () => {
  const { chat, say, card, unfold } = await withTrouble((options) => openApp({ ...options, attached: true }));
  await say("go");
  await shows(chat, "All over.");
  await shows(card("a2"), "Its work was overwritten: b.txt (by a3)");
  await shows(card("a3"), "overwrote work that it had not seen: b.txt (work of a2)");
  expect(await card("a1").innerText()).not.toContain("<<<");
  for (const ref of ["a1", "a4", "a5"]) await unfold(ref);
  expect(await card("a1").locator("pre").last().innerText()).toMatch(/<{7} parent.*\nmine\n={7}\ntheirs\n/);
  await shows(chat, /perhaps not by it: (left|right)/);
});
