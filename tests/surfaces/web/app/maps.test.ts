import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  downloads,
  expectAccessible,
  offers,
  openApp,
  openPage,
  PHONE,
  shows,
  useBrowser,
} from "../../../support/browser.ts";
import { openWorld } from "../../../support/cli.ts";
import { held } from "../../../support/wait.ts";
import { serveWeb } from "../../../support/web.ts";

useBrowser();

test("a map is one card, whose items are followed, opened, retried and undone", async () => {
  const slow = held({ text: "Slow but sure." });
  let isBroken = true;
  const items = ["@@writer", "@@slow", "@@flaky <b>bold</b>"];
  const { page, chat, say, click, web } = await openApp({
    on: { go: { calls: [["map_task", { task: "Do {{item}}", items, output: "rows.jsonl" }]] } },
    scripts: {
      writer: [{ calls: [["create_file", { path: "new.txt", content: "made\n" }]] }, { text: "Written." }],
      slow,
      flaky: () =>
        isBroken ? { error: { status: 400, body: { error: { message: "Not today" } } } } : { text: "At last." },
    },
  });
  const card = page.getByRole("article", { name: "Map m1" });
  const table = card.getByRole("table");
  await say("go");
  await shows(card, "Running", "2 of 3", "3 items 1 completed 1 failed 1 running");
  await shows(page.getByRole("button", { name: /^Fleet/ }), "Fleet 1");

  await click("1 running", card);
  await table.getByRole("button", { name: "m1.1 @@slow" }).press("Enter");
  const item = page.getByRole("region", { name: "Item m1.1" });
  await shows(item, "Running", "Do @@slow");
  slow.release();
  await shows(item, "Completed", "Result Slow but sure.");

  await click("1 failed", card);
  await shows(table, /Cost m1\.2 @@flaky <b>bold<\/b> Failed .*Not today/);
  await table.getByRole("button", { name: /^m1\.2/ }).press("Enter");
  await click("Run again", page.getByRole("region", { name: "Item m1.2" }));
  await offers(page.getByRole("region", { name: "Item m1.2" }).getByRole("combobox"), "Run 2: failed");
  isBroken = false;
  await click("Retry 1 item");
  await shows(card, "Completed", "3 completed", "No item has that status.");
  expect(await chat.getByRole("article").count()).toBe(1);

  await click("Download");
  await expect.poll(downloads).toEqual([expect.stringContaining("At last.")]);
  await click("Review or undo", card);
  await click("Undo these changes");
  await shows(card, "Undid the changes of m1");
  expect(existsSync(join((await web.call("GET", "/sessions")).body[0].cwd, "new.txt"))).toBe(false);
});

test("the items of a closed map are read a page at a time, which starts no work", async () => {
  const lines = Array.from({ length: 10_000 }, (_, index) => `line ${index}`).join("\n");
  const world = await openWorld({ files: { "list.txt": lines }, scripts: { main: [{ text: "Read." }] } });
  const [web] = await Promise.all([
    serveWeb(world),
    world.run(["map", "--items", "list.txt", "--agent", "answer", "--first", "2", "Read {{item}}"]),
  ]);
  const [{ id }] = (await web.call("GET", "/sessions")).body;
  const { page, click } = await openPage(Object.assign(new URL(web.link), { pathname: `/sessions/${id}` }));
  const card = page.getByRole("article", { name: "Map m1" });
  const table = card.getByRole("table");
  await page.setViewportSize(PHONE);
  await shows(card, "2 completed 9,998 pending", "only the first 2 items", "Resume");

  await click("9,998 pending");
  await shows(table, "Cost m1.2 line 2 Pending");
  await click("Next");
  await shows(table, /Cost m1\.52 .* m1\.101 line 101 Pending ?$/);
  await click("10,000 items");
  await card.getByRole("textbox").fill("9,999");
  await page.keyboard.press("Enter");
  await shows(table, /Cost m1\.9999 line 9999 Pending ?$/);
  await click("2 completed");
  await shows(table, "m1.1 line 1 Completed Read.");
  await expectAccessible(page);
  await table.getByRole("button").first().press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("region", { name: "Item m1.1" }), "Completed", "Task Read line 1", "Result Read.");

  for (const command of [
    { type: "resume_map", map: "m1" },
    { type: "map", request: { task: "Read", items: ["a"] }, from: "user" },
  ])
    expect((await web.call("POST", `/sessions/${id}/commands`, command)).status).toBe(400);
  expect([world.server.requests.length, (await web.call("GET", "/sessions")).body[0].isLive]).toEqual([2, false]);
});
