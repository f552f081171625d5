import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { DOWN, LLAMA_CPP, listing, localServer } from "../../../cli/local-servers.ts";
import { openWorld } from "../../../support/cli.ts";
import { API_KEY } from "../../../support/servers/index.ts";
import { serveWeb } from "../../../support/web.ts";

test("with no model, a chat waits for a key that works", async () => {
  const world = await openWorld({ wire: "anthropic", scripts: { main: () => ({ text: "Hi." }) } });
  const file = join(world.home, ".flotilla/config.yaml");
  world.write(file, "");
  const { call } = await serveWeb(world);
  expect((await call("POST", "/sessions")).body.error.code).toBe("no-model");
  world.write(file, stringify({ providers: { anthropic: { baseUrl: world.server.url } } }));

  const wrong = await call("POST", "/setup/key", { provider: "anthropic", key: "sk-wrong" });
  expect([wrong.status, world.read(file).includes("sk-wrong")]).toEqual([422, false]);
  expect((await call("POST", "/setup/key", { provider: "anthropic", key: "two words" })).status).toBe(400);
  const { body } = await call("POST", "/setup/key", {
    provider: "anthropic",
    key: `export ANTHROPIC_API_KEY="${API_KEY}"`,
  });
  expect([body.model, JSON.stringify(body).includes(API_KEY)]).toEqual([expect.stringMatching(/^anthropic\//), false]);
  expect((await call("POST", "/sessions")).status).toBe(200);
});

test("local servers are looked for only when asked, and a chosen model is saved with its limits", async () => {
  const world = await openWorld({ scripts: { main: [{ text: "OK" }] } });
  const [down, llama] = [
    await localServer(DOWN),
    await localServer(LLAMA_CPP, { key: API_KEY, chatUrl: world.server.url }),
  ];
  const at = ({ url }) => ({ type: "openai-compatible", baseUrl: url });
  const file = join(world.home, ".flotilla/config.yaml");
  world.write(
    file,
    stringify({ providers: { ollama: { baseUrl: down.url }, lmstudio: at(down), llamacpp: at(llama) } }),
  );
  const { call } = await serveWeb(world);
  expect([(await call("GET", "/setup")).body.model, llama.seen]).toEqual([null, []]);

  const { servers } = (await call("POST", "/setup/servers", {})).body;
  expect(servers).toMatchObject([
    { problem: expect.any(String) },
    { models: [] },
    { label: "llama.cpp", needsKey: true },
  ]);
  expect((await call("POST", "/setup/model", { url: llama.url, key: API_KEY, model: "other" })).status).toBe(409);
  const { body } = await call("POST", "/setup/model", { url: llama.url, key: API_KEY, model: "coder.gguf" });
  expect(body).toMatchObject({
    model: "llamacpp/coder.gguf",
    advice: expect.stringContaining("8,192 tokens is small"),
  });
  expect(world.read(file)).toContain("maxRequests: 2");
});

/** A web server whose settings file has these lines, and a vLLM whose models are as large as `sizes` says. */
async function withSettings(lines: (url: string) => string[], sizes: Record<string, number> = {}) {
  const world = await openWorld({ wire: "ollama", scripts: { main: [{ text: "OK" }] } });
  const models = () => listing(...Object.entries(sizes).map(([id, max_model_len]) => ({ id, max_model_len })));
  const vllm = await localServer(
    { "GET /v1/models": () => models()["GET /v1/models"]({}) },
    { chatUrl: world.server.url },
  );
  const file = join(world.home, ".flotilla/config.yaml");
  const write = (text: string) => world.write(file, text);
  write(`${lines(vllm.url).join("\n")}\n`);
  return { ...(await serveWeb(world)), vllm, write, text: () => world.read(file) };
}

test("a reported context follows the server until a person changes it, and one for the whole server stays", async () => {
  const sizes = { "Qwen-3": 20_000, qwen3: 30_000 };
  const { call, vllm, text, write } = await withSettings(
    (url) => ["providers:", "  box:", `    baseUrl: ${url}`],
    sizes,
  );
  const choose = async (model: string) => (await call("POST", "/setup/model", { url: vllm.url, model })).body;
  const models = () => parse(text()).providers.box.models;
  await choose("Qwen-3");
  await choose("qwen3");
  write(text().replace("contextWindow: 30000", "contextWindow: 25000"));
  Object.assign(sizes, { "Qwen-3": 40_000, qwen3: 50_000 });
  expect((await choose("Qwen-3")).advice).toBeUndefined();
  expect((await choose("qwen3")).advice).toMatch(/25,000.*50,000.*providers\.box\.models\.qwen3\.contextWindow/);
  expect(models()).toEqual({ "qwen-3": { contextWindow: 40_000 }, qwen3: { contextWindow: 25_000 } });

  write(stringify({ providers: { box: { baseUrl: vllm.url, context_window: 17_000 } } }));
  expect((await choose("qwen3")).advice).toMatch(/17,000.*providers\.box\.contextWindow/);
  expect(models()).toBeUndefined();
});

test("no secret of a saved server reaches the page or a new address, and removal keeps the comments", async () => {
  const old = await localServer(DOWN);
  const { call, vllm, text, write } = await withSettings(() => [
    "providers:",
    `  headed: { baseUrl: "http://me:sk-password@${old.host}/v1", headers: { x-api-key: sk-header } }`,
    `  first: &shared { baseUrl: "${old.url}", apiKey: sk-shared }`,
    "  merged: { <<: *shared }",
    `  unset: { baseUrl: "${old.url}", apiKey: "\${NOT_SET}" }`,
  ]);
  const move = async (name: string) => (await call("PUT", `/setup/servers/${name}`, { url: vllm.url })).body;
  const before = text();
  expect(JSON.stringify(await call("GET", "/setup"))).not.toContain("sk-");
  expect((await move("headed")).error.message).toContain("among its headers");
  expect((await move("merged")).error.message).toContain("anchors");
  expect((await call("DELETE", "/setup/servers/first")).status).toBe(500);
  expect((await call("DELETE", "/setup/servers/anthropic")).status).toBe(404);
  expect(text()).toBe(before);
  await move("unset");
  expect(text()).not.toContain("NOT_SET");
  expect(vllm.seen.filter(({ authorization }) => authorization)).toEqual([]);

  write(`# Mine\nmodel: box/big\n# Servers\nproviders:\n  # Under the desk\n  box:\n    baseUrl: ${old.url}\n`);
  expect((await call("DELETE", "/setup/servers/box")).body).toMatchObject({ model: null, saved: [] });
  expect(text().trim().split(/\n+/)).toEqual(["# Mine", "# Servers", "# Under the desk"]);
});
