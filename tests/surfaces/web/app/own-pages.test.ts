// Saved agents, and choosing a model.

import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { DOWN, LLAMA_CPP, localServer } from "../../../cli/local-servers.ts";
import { expectAccessible, gone, holds, openApp, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { API_KEY } from "../../../support/servers/index.ts";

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

test("with no model, the app opens on choosing one", async () => {
  const { page, click, world, say, chat } = await openApp({ on: { ahoy: { text: "Ahoy yourself." } } });
  const [down, llama] = [await localServer(DOWN), await localServer(LLAMA_CPP, { chatUrl: world.server.url })];
  const at = ({ url }) => ({ type: "openai-compatible", baseUrl: url, apiKey: API_KEY });
  const providers = { ollama: { baseUrl: down.url }, lmstudio: at(down), llamacpp: at(llama) };
  world.write(join(world.home, ".flotilla/config.yaml"), stringify({ providers }));
  await page.reload();
  await page.getByLabel("Key", { exact: true }).fill("two words");
  await click("Try and save");
  await shows(page.getByRole("alert"), "not a key");
  await click("Find models");
  await click(/^coder\.gguf/);
  await shows(page.getByRole("status").filter({ hasText: "context" }), "small for an agent");
  await expectAccessible(page);
  await click("Go on");
  await gone(page.getByText("Paste an API key"));
  await say("ahoy");
  await shows(chat, "Ahoy yourself.");
});
