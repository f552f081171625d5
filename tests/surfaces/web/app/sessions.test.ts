// New chats, the list of sessions, and a folder's trust.

import { expect, test } from "vitest";
import { gone, holds, offers, openApp, shows, useBrowser } from "../../../support/browser.ts";
import { serveWeb } from "../../../support/web.ts";
import { calling } from "../../../support/wired.ts";

useBrowser();

test("a new chat takes over no setting, an empty one is not listed, and the rest are found by what they show", async () => {
  const { page, chat, box, sessions, say, click, web, world } = await openApp();
  const titles = () => sessions.locator(".session-title").allInnerTexts();
  await click("Attach a computer");
  await click("Up");
  await click("workspace");
  await click("Attach this folder");
  await page.getByRole("combobox", { name: "Permissions" }).selectOption("all");
  await page.waitForURL("**/sessions/*");
  await box.fill("half a thought");
  await page.getByRole("link", { name: "Saved agents" }).click();
  await page.getByRole("link", { name: "New chat" }).click();
  await shows(chat, "a folder of its own");
  await holds(box, "half a thought");

  const other = await web.newChat();
  await other.command({ type: "computer", folder: world.cwd });
  for (let count = 0; count < 15; count++) await other.command({ type: "input", text: "/code toggle" });
  await other.say("tides");
  await other.say("and the moon");
  await say("harbours");
  await expect.poll(titles).toEqual(["harbours", "tides"]);
  await shows(sessions, /tides \w+ workspace/);

  const search = page.getByRole("searchbox");
  for (const [words, found] of [
    ["chat", []],
    ["moon WORKSPACE", ["tides"]],
    ["tmp", []],
    [world.cwd, ["tides"]],
  ] as const) {
    await search.fill(words);
    await gone(page.getByText("Searching…"));
    await expect.poll(titles).toEqual(found);
  }

  await say("/resume");
  await click(/^tides/, page.getByRole("dialog"));
  await shows(chat, "and the moon");
});

test("a folder's settings are trusted from the chat, and hold from the next message on", async () => {
  const { page, chat, question, say, click, world, web } = await openApp({
    attached: true,
    files: { ".flotilla/config.yaml": "permissions:\n  mode: ask\n  allow: ['create_file']\n" },
    on: { write: calling(["create_file", { path: "a.txt", content: "made" }]) },
  });
  await say("write");
  await click("No", question);
  await shows(chat, "1 setting that Flotilla ignores", "Noted.");
  expect(await chat.innerText()).not.toContain("flotilla trust");
  await click("Review");
  await shows(page.getByRole("dialog"), "permissions.allow: create_file");
  await click("Trust them");
  await gone(page.getByText("that Flotilla ignores"));
  await say("write");
  await shows(chat, /Trusted.*Write a\.txt.*Noted\./);
  expect(world.read("a.txt")).toBe("made");

  await web.call("POST", `${new URL(page.url()).pathname}/commands`, { type: "settle" });
  web.run.child.kill("SIGTERM");
  await web.run.exited;
  await serveWeb(world, web.link.port);
  await page.reload();
  await holds(page.getByRole("combobox", { name: "Permissions" }), "ask");
  await offers(page.getByRole("combobox", { name: "Mode", exact: true }), "8 agents at once");
  expect(await chat.innerText()).not.toMatch(/ignore/);
});
