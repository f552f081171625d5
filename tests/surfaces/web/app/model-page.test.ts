// The Model page, and the chat's menu of models.

import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { DOWN, LLAMA_CPP, listing, localServer, ollama } from "../../../cli/local-servers.ts";
import { expectAccessible, gone, openPage, PHONE, shows, useBrowser } from "../../../support/browser.ts";
import { openWorld } from "../../../support/cli.ts";
import { serveHttp } from "../../../support/http.ts";
import { API_KEY, type Script, startServer } from "../../../support/servers/index.ts";
import { serveWeb } from "../../../support/web.ts";

useBrowser();

/** Each vendor that a test names, and every usual place of a local server, is a mock. The app opens on the settings that are given. */
async function machine(main: Script = () => ({ text: "Ahoy yourself." })) {
  const world = await openWorld({ wire: "ollama", scripts: { main } });
  const down = await localServer(DOWN);
  const file = join(world.home, ".flotilla/config.yaml");
  Object.assign(world.env, {
    ANTHROPIC_BASE_URL: down.url,
    OPENAI_BASE_URL: down.url,
    GOOGLE_GEMINI_BASE_URL: down.url,
  });
  async function open(given: object, { path = "/", around = (text: string) => text } = {}) {
    const usual = Object.fromEntries(["ollama", "lmstudio", "llamacpp"].map((name) => [name, { baseUrl: down.url }]));
    world.write(file, around(stringify({ providers: { ...usual, ...given } })));
    const link = new URL((await serveWeb(world)).link);
    link.pathname = path;
    const app = await openPage(link);
    return {
      ...app,
      alert: app.page.getByRole("alert"),
      field: (name: string) => app.page.getByLabel(name, { exact: true }),
    };
  }
  const text = () => world.read(file);
  return { world, down, open, text, saved: () => parse(text()), chatUrl: world.server.url };
}

const isInView = (element: Locator) =>
  expect
    .poll(async () => {
      const { y, height } = await element.boundingBox();
      return y >= 0 && y + height <= PHONE.height;
    })
    .toBe(true);

test("with no model, the app opens on choosing one, and says in sentences what is wrong with a form", async () => {
  const { open, chatUrl } = await machine();
  const llama = await localServer(LLAMA_CPP, { chatUrl, key: "sk-right" });
  const { page, click, say, chat, alert, field } = await open({ llamacpp: { baseUrl: llama.url } });
  for (const [key, sentence] of [
    [" ", /^Paste your Anthropic key first\.$/],
    ["two words", /^That is not a key/],
    ["k".repeat(5000), /^That is too long to be a key\./],
  ] as const) {
    await field("Key").fill(key);
    await click("Try and save");
    await shows(alert, sentence);
  }
  await field("Key").clear();

  await click("Find models");
  await shows(alert, "It needs a key");
  const finder = page.locator("form", { hasText: "Use a local server" });
  for (const [url, key, sentence] of [
    ["", "sk-wrong", /Enter the server's URL too/],
    ["ftp://box", "", /That is not an http or https URL\./],
    [llama.url, "sk-wrong", /It refused the key\./],
    [llama.url, "sk-right", /coder\.gguf/],
  ] as const) {
    await field("URL, if not the usual").fill(url);
    await field("Its key, if any").fill(key);
    await click("Find models");
    await shows(finder, sentence);
  }
  await click(/^coder\.gguf/);
  await shows(page.getByRole("status").filter({ hasText: "context" }), "small for an agent");
  await expectAccessible(page);
  await click("Go on");
  await gone(page.getByText("Paste an API key"));
  await say("ahoy");
  await shows(chat, "Ahoy yourself.");
});

test("only the key that the form shows is saved, and a provider is chosen again without its key", async () => {
  const { open, saved } = await machine();
  const [anthropic, openai] = await Promise.all(
    (["anthropic", "openai"] as const).map((wire) => startServer(wire, { main: [{ text: "OK" }] })),
  );
  onTestFinished(async () => void (await Promise.all([anthropic.close(), openai.close()])));
  const providers = { anthropic: { baseUrl: anthropic.url, apiKey: API_KEY }, openai: { baseUrl: openai.url } };
  const { page, click, box, alert, field } = await open(providers, { path: "/setup" });
  const provider = page.getByRole("combobox", { name: "Provider" });
  await field("Key").fill("sk-first");
  await click("Try and save");
  await shows(alert, "key was refused");
  await provider.selectOption("openai");
  await gone(page.getByRole("button", { name: "Save it anyway" }));
  expect(await field("Key").inputValue()).toBe("");
  await field("Key").fill("sk-second");
  await click("Try and save");
  await click("Save it anyway");
  await box.waitFor();
  const both = { anthropic: { apiKey: API_KEY }, openai: { apiKey: "sk-second" } };
  expect(saved()).toMatchObject({ model: expect.stringMatching(/^openai\//), providers: both });

  await page.getByRole("link", { name: "Model" }).click();
  await click("Use Anthropic");
  await box.waitFor();
  expect(saved()).toMatchObject({ model: `anthropic/${anthropic.requests[0].model}`, providers: both });
});

test("on a phone, a model is tried in view, each has its own context, and the chat's menu lists the others", async () => {
  let endLoading = () => {};
  const loading = new Promise<void>((resolve) => {
    endLoading = resolve;
  });
  const { open, saved, chatUrl } = await machine(async ({ model }) => {
    if (model !== "huge") return { text: "OK" };
    await loading;
    return { error: { status: 500, body: { error: "model requires more system memory" } } };
  });
  const fillers = Array.from({ length: 20 }, (_, index) => [`a-model-with-quite-a-long-name-${index}`, 4096]);
  const sizes = [["huge", 65_536], ["small", 8192], ["mine", 40_960], ...fillers];
  const models = Object.fromEntries(sizes.map(([id, context]) => [id, { context, tools: true }]));
  const [server, silent] = [await localServer(ollama(models), { chatUrl }), await serveHttp(() => {})];
  const { page, click, say, alert, box } = await open({
    ollama: { baseUrl: server.url, models: { mine: { contextWindow: 20_000 } } },
    lmstudio: { baseUrl: silent.url },
  });
  await page.setViewportSize(PHONE);
  const status = (hasText: string) => page.getByRole("status").filter({ hasText });
  await click("Models of ollama");
  await click("small");
  await isInView(status("small for an agent"));
  await click("mine");
  await shows(status("20,000"), "40,960");

  await click("huge");
  await isInView(status("Loading huge"));
  endLoading();
  await shows(alert, "more system memory");
  await isInView(alert);
  await isInView(page.getByRole("button", { name: "Save it anyway" }));
  await expectAccessible(page);
  expect(saved().model).toBe("ollama/mine");
  expect(saved().providers.ollama).toEqual({
    type: "ollama",
    baseUrl: server.url,
    models: { small: { contextWindow: 8192 }, mine: { contextWindow: 20_000 } },
  });
  await click("Save it anyway");
  await box.waitFor();
  expect(saved().model).toBe("ollama/huge");

  // A busy machine can make any server miss the menu's deadline, so the menu is opened until it has the list.
  const menu = page.getByRole("dialog");
  do {
    if (await menu.isVisible()) await click("Close", menu);
    await say("/model");
    await shows(menu, /ollama\/huge in use/);
  } while (!(await menu.innerText()).includes("ollama/small"));
  await shows(menu, /ollama\/small 8\.2k context/);
  await click(/^ollama\/mine/);
  await shows(page.getByRole("main"), "ollama/mine, with a context of 20,000 tokens");
});

test("a saved server is edited and removed, and its key goes neither to the page nor to a new address", async () => {
  const { open, saved, text, chatUrl } = await machine();
  const [old, moved] = await Promise.all(
    ["sk-old", "sk-new"].map((key) => localServer(listing({ id: "big", max_model_len: 65_536 }), { key, chatUrl })),
  );
  const around = (settings: string) => `# Mine\nmodel: box/big\n${settings}effort: low # cheap\n`;
  const { page, click, box, alert, field } = await open({ box: { baseUrl: old.url, apiKey: "sk-old" } }, { around });
  await box.waitFor();
  await page.getByRole("link", { name: "Model" }).click();
  const row = page.getByRole("listitem", { name: "box" });
  const dialog = page.getByRole("dialog");
  await shows(row, "in use", "has a key", old.url);
  await click("Models of box");
  await shows(row, "big");

  await click("Edit box");
  expect(await page.content()).not.toContain("sk-old");
  await field("URL").fill(moved.host);
  await click("Try and save", dialog);
  await shows(alert, "never sent to a new address");
  await expectAccessible(page);
  await dialog.getByLabel("Key", { exact: true }).fill("sk-new");
  await click("Try and save", dialog);
  await shows(row, moved.url);
  expect(JSON.stringify(moved.seen)).not.toContain("sk-old");
  expect(saved().providers.box).toMatchObject({ baseUrl: moved.url, apiKey: "sk-new" });

  await click("Remove box");
  await click("Remove", dialog);
  await shows(page.getByRole("main"), "Flotilla needs a model");
  expect(text()).toMatch(/^# Mine\nproviders:\n.*\neffort: low # cheap\n$/s);
  expect(Object.keys(saved().providers)).toEqual(["ollama", "lmstudio", "llamacpp"]);
  await page.getByRole("link", { name: "New chat" }).click();
  await shows(page.getByRole("main"), "Flotilla needs a model");
});
