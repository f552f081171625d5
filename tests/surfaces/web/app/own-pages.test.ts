// Saved agents.

import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";

useBrowser();

test("an agent is copied from a built-in one, edited and deleted", async () => {
  const { page, click, world, web } = await openApp();
  const field = (name: string) => page.getByRole("textbox", { name });
  const yours = page.getByRole("region", { name: "Yours" });
  const file = join(world.home, ".flotilla/agents/scout.md");
  await page.getByRole("link", { name: "Saved agents" }).click();
  await click("Copy explore");
  await field("Name").fill(" ");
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
  const description = "Looks <b>ahead</b> in C:\\new and \\n, isn't <example>cut</example> here";
  await field("Description").fill(description);
  await page.getByRole("checkbox", { name: "fetch_url" }).check();
  await page.reload();
  await holds(field("Description"), description);
  await click("Save");
  await shows(yours, description);
  expect(world.read(file)).toContain("fetch_url");

  const saveElsewhere = (prompt: string) => web.call("PUT", "/agents/scout", { isNew: false, description, prompt });
  await click("Edit scout");
  await saveElsewhere("Theirs.");
  await click("Save");
  await shows(page.getByRole("alert"), "changed elsewhere");
  await expectAccessible(page);
  await click("Load that version");
  await holds(field("Prompt"), "Theirs.");
  await field("Prompt").fill("Mine.");
  await saveElsewhere("Theirs again.");
  await click("Save");
  await shows(page.getByRole("alert"), "changed elsewhere");
  expect(world.read(file)).toContain("Theirs again.");
  await click("Save mine anyway");
  await shows(yours, "scout");
  expect(world.read(file)).toContain("Mine.");

  await click("Copy research");
  await click("Save");
  await shows(yours, "my-research");
  expect(world.read(file.replace("scout", "my-research"))).toContain("maxPages: 5");
  await web.call("DELETE", "/agents/my-research");

  await click("Delete scout");
  await click("Delete", page.getByRole("dialog"));
  await shows(yours, "None yet");
  expect(() => world.read(file)).toThrow("ENOENT");
});
