// A model's window, output limit and price: from the settings, the price list, its family or its server.
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { listingOf } from "../../../src/engine/models/prices.ts";
import { containing, open, twoReads } from "./support.ts";

const scripts = { helper: twoReads };

test.each([
  ["claude-sonnet-5-5", 128_000],
  ["claude-haiku-4-5-20251001", 64_000],
  ["claude-opus-4-1", 32_000],
  ["claude-3-5-haiku-latest", 8192],
])("%s may write %d tokens, at any effort", async (id, most) => {
  const settings = { effort: "high" };
  const { server, finish } = await open({ wire: "anthropic", model: `anthropic/${id}`, settings, scripts });

  expect((await finish("helper")).status).toBe("completed");
  expect(server.requests[0]?.body.max_tokens).toBe(most);
});

test.each([
  ["anthropic", "claude-sonnet-9-1", "claude-sonnet"],
  ["openai", "gpt-9-sol", "gpt-"],
  ["google", "gemini-9-flash", "gemini-"],
  ["bedrock", "us.anthropic.claude-opus-9-v1:0", "claude-opus"],
] as const)("%s/%s, which is not listed, gets its family's window, and that is said once", async (wire, id, kin) => {
  const { finish, texts } = await open({ wire, model: `${wire}/${id}`, scripts });
  await finish("helper1");

  expect(await finish("helper2")).toMatchObject({ status: "completed", usage: { costUsd: null } });
  expect(texts("warning")).toEqual([containing(`like that of ${kin}`)]);
  const [warning = ""] = texts("warning");
  expect(warning).toContain(`providers.${wire}.models.${id}`);
  expect(Number(/be ([\d,]+) tokens/.exec(warning)?.[1]?.replaceAll(",", ""))).toBeGreaterThan(128_000);
});

test("the settings of one model go over its provider's, and cached tokens have their own price", async () => {
  const price = { input: 3, output: 15, cached: 0.3 };
  const { server, finish, texts } = await open({
    wire: "anthropic",
    provider: {
      contextWindow: 9000,
      price: { input: 1000, output: 1000 },
      models: { "Claude-Sonnet-9.1": { contextWindow: 200_000, maxOutputTokens: 7000, price } },
    },
    scripts,
  });
  const context = "word ".repeat(12_000);
  const { usage } = await finish("helper1", { model: "anthropic/claude-sonnet-9.1", context });
  const sum = (key: "input" | "output" | "cacheRead") =>
    server.requests.reduce((total, request) => total + request.usage[key], 0);

  expect(sum("cacheRead")).toBeGreaterThan(0);
  const cost = (sum("input") - sum("cacheRead")) * 3 + sum("cacheRead") * 0.3 + sum("output") * 15;
  expect(usage.costUsd).toBeCloseTo(cost / 1e6, 9);
  expect(server.requests[0]?.body.max_tokens).toBe(7000);
  expect(texts("warning")).toEqual([]);
  await expect(finish("helper2", { context })).rejects.toThrow("holds 9,000");
});

test.each([
  ["anthropic", "anthropic"],
  ["openai", "openai"],
  ["google", "google"],
  ["openrouter", "openrouter"],
  ["azure", "azure"],
  ["bedrock", "aws"],
])("every model of %s costs what the price list itself works out, on both sides of each tier", (type, providerId) => {
  const differing = (findProvider({ providerId })?.models ?? []).flatMap(({ id }) => {
    const rates = Object.values(calcPrice({}, id, { providerId })?.model_price ?? {});
    const starts = rates.flatMap((rate) => (typeof rate === "object" ? rate.tiers.map(({ start }) => start) : []));
    return [5000, ...new Set(starts)]
      .flatMap((size) => [size, size + 1])
      .flatMap((input) => {
        const usage = { input_tokens: input, output_tokens: 700, cache_read_tokens: 2000, cache_write_tokens: 1000 };
        const theirs = calcPrice(usage, id, { providerId })?.total_price ?? 0;
        const ours = listingOf(type, id)?.costOf({ input, output: 700, cacheRead: 2000, cacheWrite: 1000 }) ?? 0;
        return Math.abs(ours - theirs) < 1e-9 ? [] : { id, input, ours, theirs };
      });
  });
  expect(differing).toEqual([]);
});

test("Ollama is asked for its window once, and a small one is named and kept to", async () => {
  const { server, finish, warnings } = await open({ wire: "ollama", server: { contextLength: 8192 }, scripts });

  expect((await finish("helper1")).status).toBe("completed");
  await expect(finish("helper2", { context: "word ".repeat(12_000) })).rejects.toThrow("holds 8,192");
  expect(server.nativeRequests).toEqual(["POST /api/generate", "GET /api/ps"]);
  expect(warnings()).toEqual([expect.stringMatching(/8,192.*OLLAMA_CONTEXT_LENGTH/)]);
});

test("Ollama is not asked where the settings give the window", async () => {
  const { server, finish } = await open({ wire: "ollama", provider: { contextWindow: 64_000 }, scripts });
  await finish("helper");

  expect(server.nativeRequests).toEqual([]);
});
