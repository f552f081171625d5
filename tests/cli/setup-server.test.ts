import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { openWorld } from "../support/cli.ts";
import { openTerminal } from "../support/terminal.ts";
import { DOWN, LLAMA_CPP, LM_STUDIO, listing, localServer, ollama } from "./local-servers.ts";
import { answer, pick, settingsFile } from "./steps.ts";

/** No model is configured, and each of the usual servers is moved to a mock. */
async function machine(routes: Record<string, typeof DOWN> = {}, others: object = {}) {
  const main = ({ model }) =>
    model === "huge" ? { error: { status: 500, body: { error: "out of memory" } } } : { text: "Ahoy from the model." };
  const world = await openWorld({ wire: "ollama", scripts: { main } });
  const [first, lmstudio, llamacpp] = await Promise.all(
    ["ollama", "lmstudio", "llamacpp"].map((name) => localServer(routes[name] ?? DOWN, { chatUrl: world.server.url })),
  );
  const providers = { lmstudio: { baseUrl: lmstudio.url }, llamacpp: { baseUrl: llamacpp.url }, ...others };
  world.write(settingsFile(world), stringify({ providers }));
  return {
    world,
    servers: [first, lmstudio, llamacpp],
    open: (...args: string[]) => openTerminal(world, args, { env: { OLLAMA_HOST: first.host } }),
    saved: () => parse(world.read(settingsFile(world))),
  };
}

test("a chat with no model sets one up, and then sends its prompt", async () => {
  const models = { "tiny:1b": { context: 2048, tools: false }, "qwen3:8b": { context: 40_960, tools: true } };
  const { world, servers, open, saved } = await machine({ ollama: ollama(models) });
  const terminal = open("Say ahoy");
  await terminal.shows("Use a local server");
  expect(servers.flatMap(({ seen }) => seen)).toEqual([]);
  await pick(terminal, "Use a local server");
  await pick(terminal, "Ollama");
  await pick(terminal, "tiny:1b");
  await terminal.shows("cannot call tools");
  await pick(terminal, "qwen3:8b");
  await terminal.shows("Ahoy from the model.");
  expect(world.server.requests[1]).toMatchObject({ model: "qwen3:8b", told: expect.stringContaining("Say ahoy") });
  expect(saved().providers.ollama).toMatchObject({
    baseUrl: servers[0].url,
    models: { "qwen3:8b": { contextWindow: 40_960 } },
  });
});

test.each([
  ["LM Studio", "lmstudio", "qwen/qwen3-8b", 24_000, {}],
  ["llama.cpp", "llamacpp", "coder.gguf", 8192, { maxRequests: 2 }],
])("%s's context is stored as it is loaded", async (label, name, id, contextWindow, limits) => {
  const { open, saved } = await machine({ lmstudio: LM_STUDIO, llamacpp: LLAMA_CPP });
  const terminal = open("setup");
  await pick(terminal, "Use a local server");
  await pick(terminal, label);
  await pick(terminal, id);
  expect(await terminal.exited).toBe(0);
  expect(terminal.seen.bytes).not.toContain("embedder");
  expect(terminal.all().includes("small for an agent")).toBe(contextWindow < 16_000);
  expect(saved()).toMatchObject({
    model: `${name}/${id}`,
    providers: { [name]: { ...limits, models: { [id]: { contextWindow } } } },
  });
});

test("another URL is asked for its own key, and never gets that of another server", async () => {
  const old = await localServer(DOWN);
  const hostile = [{ id: "\x1b]0;title\x07" }, { id: ["$", "{HOME}"].join("") }];
  const { world, open, saved } = await machine({}, { local: { baseUrl: old.url, apiKey: "sk-old" } });
  const own = await localServer(listing(...hostile, { id: "big", max_model_len: 65_536 }), {
    key: "sk-own",
    chatUrl: world.server.url,
  });
  const terminal = open("setup");
  await pick(terminal, "Use a local server");
  await terminal.shows("No server answers");
  await pick(terminal, "Another URL");
  await answer(terminal, "URL", old.host);
  await terminal.shows("cannot be used");
  terminal.press("ctrl+u");
  await answer(terminal, "URL", `${own.url}/chat/completions`);
  await answer(terminal, "needs a key", "sk-wrong");
  await answer(terminal, "refused the key", "sk-own");
  await pick(terminal, "big");
  expect(await terminal.exited).toBe(0);
  expect(terminal.seen.bytes).not.toMatch(/0;title|HOME/);
  expect(JSON.stringify(own.seen)).not.toContain("sk-old");
  expect(saved()).toMatchObject({
    model: "local2/big",
    providers: {
      local: { baseUrl: old.url },
      local2: { baseUrl: own.url, apiKey: "sk-own", models: { big: { contextWindow: 65_536 } } },
    },
  });
});

test("a model that does not load is saved only if the user insists", async () => {
  const { open, saved } = await machine({ lmstudio: listing({ id: "huge" }) });
  const terminal = open("setup");
  await pick(terminal, "Use a local server");
  await pick(terminal, "LM Studio");
  await pick(terminal, "huge");
  await terminal.shows("out of memory");
  expect(saved().model).toBeUndefined();
  await pick(terminal, "Save it anyway");
  expect(await terminal.exited).toBe(0);
  expect(saved().model).toBe("lmstudio/huge");
});

test("a saved server is moved without its key, and another is removed", async () => {
  const [old, moved] = [await localServer(DOWN), await localServer(listing({ id: "big" }), { key: "sk-new" })];
  const { open, saved } = await machine({}, { box: { baseUrl: old.url, apiKey: "sk-old" } });
  const terminal = open("setup");
  await pick(terminal, "Edit or remove");
  await pick(terminal, "box");
  await pick(terminal, "Change the URL");
  await terminal.shows("The server's URL");
  terminal.press("ctrl+u");
  await answer(terminal, "URL", moved.host);
  await terminal.shows("needs a key");
  await pick(terminal, "Paste a key");
  await answer(terminal, "Paste the key", "sk-new");
  await pick(terminal, "Edit or remove");
  await pick(terminal, "lmstudio");
  await pick(terminal, "Remove it");
  await terminal.shows("lmstudio is removed");
  expect(JSON.stringify(moved.seen)).not.toContain("sk-old");
  expect(saved().providers.box).toMatchObject({ baseUrl: moved.url, apiKey: "sk-new" });
  expect(Object.keys(saved().providers)).toEqual(["llamacpp", "box"]);
});

test("a server with no model says how to get one, and Esc writes nothing", async () => {
  const { open, saved } = await machine({ ollama: ollama({}) });
  const before = saved();
  const terminal = open();
  await pick(terminal, "Use a local server");
  await pick(terminal, "Ollama");
  await terminal.shows(/ollama pull[\s\S]*Which server/);
  terminal.press("escape");
  expect(await terminal.exited).toBe(130);
  expect(saved()).toEqual(before);
});
