// The Model page.

import { join } from "node:path";
import { test } from "vitest";
import { stringify } from "yaml";
import { DOWN, LLAMA_CPP, localServer } from "../../../cli/local-servers.ts";
import { expectAccessible, gone, openApp, shows, useBrowser } from "../../../support/browser.ts";
import { API_KEY } from "../../../support/servers/index.ts";

useBrowser();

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
