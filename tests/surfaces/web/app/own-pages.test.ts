// Saved agents.

import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";

useBrowser();

test("an agent is copied from a built-in one, edited and deleted", async () => {
  const { page, click, world } = await openApp();
  const field = (name: string) => page.getByRole("textbox", { name });
  const yours = page.getByRole("region", { name: "Yours" });
  const file = join(world.home, ".flotilla/agents/scout.md");
  await page.getByRole("link", { name: "Saved agents" }).click();
  await click("Copy explore");
  await field("Name").fill("../scout");
  await click("Save");
  await shows(page.getByRole("alert"), "small letters");
  await expectAccessible(page);
  await field("Name").fill("scout");
  await click("Save");
  await shows(yours, "scout", "Read-only search");
  expect(world.read(file)).toMatch(/tools: .*search_files[\s\S]*You find things/);

  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await click("Edit scout");
  await holds(field("Name"), "scout");
  await field("Description").fill("Looks <b>ahead</b>");
  await page.getByRole("checkbox", { name: "fetch_url" }).check();
  await page.reload();
  await holds(field("Description"), "Looks <b>ahead</b>");
  await click("Save");
  await shows(yours, "Looks <b>ahead</b>");
  expect(world.read(file)).toContain("fetch_url");

  await click("Delete scout");
  await click("Delete", page.getByRole("dialog"));
  await shows(yours, "None yet");
  expect(() => world.read(file)).toThrow("ENOENT");
});
