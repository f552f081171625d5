import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { DOWN, LLAMA_CPP, localServer } from "../../../cli/local-servers.ts";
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
  const world = await openWorld();
  const [down, llama] = [await localServer(DOWN), await localServer(LLAMA_CPP, { key: API_KEY })];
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
