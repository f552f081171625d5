// What requests cost: their size, caching, prices and effort.
import { describe, expect, test } from "vitest";
import { type ModelRequest, type Scripts, WIRES } from "../../support/servers/index.ts";
import { billed, calling, delegating, names, openWired, reading } from "../../support/wired.ts";

const files = { "a.txt": "alpha and more words\n".repeat(400), "b.txt": "beta\n" };
const helpers = names("helper", 3);
const scripts: Scripts = {
  main: [calling(...helpers.map((name) => delegating(name, { background: false }))), { text: "Done." }],
  helper: [{ reasoning: "Hmm.", calls: [reading("a.txt")] }, calling(reading("b.txt")), { text: "report" }],
};

/** The messages as a cache sees them: a mark is not part of the prompt, nor is the wrapping that carries it. */
function historyOf({ body }: ModelRequest): unknown[] {
  const unmarked = JSON.stringify(body.messages ?? body.input ?? body.contents, (key, value) => {
    if (key === "cache_control") return undefined;
    return key === "content" && typeof value === "string" ? [{ type: "text", text: value }] : value;
  });
  return JSON.parse(unmarked);
}

const marksIn = (value: unknown) => JSON.stringify(value).split('"cache_control"').length - 1;

describe.each(WIRES)("on the %s wire", (wire) => {
  test("a first request is at most 14,000 bytes for the main agent and 7,000 for a sub-agent", async () => {
    const { session, server } = await openWired({ wire, files, scripts });
    await session.send("@@main go");

    expect(server.from("main")[0]?.bytes).toBeLessThanOrEqual(14_000);
    expect(server.from("helper")[0]?.bytes).toBeLessThanOrEqual(7000);
  });

  test("each request extends the agent's last one, and siblings share their tools and system prompt", async () => {
    const { session, server } = await openWired({ wire, files, scripts });
    await session.send("@@main go");
    await session.command("/code plan");
    await session.send("And now?");

    for (const name of ["main", ...helpers]) {
      const [first = [], second = [], third = []] = server.from(name).map(historyOf);
      expect(second.slice(0, first.length)).toEqual(first);
      expect(third.slice(0, second.length)).toEqual(second);
    }
    for (const name of ["main", "helper"]) {
      const prefixes = server.from(name).map(({ system, body }) => system + JSON.stringify(body.tools));
      expect(new Set(prefixes).size).toBe(1);
    }
  });

  test("a price in the settings gives the cost of each agent and of the session", async () => {
    const { session, server } = await openWired({
      wire,
      files,
      scripts,
      provider: { price: { input: 3, output: 15 } },
    });
    const { usage, agents } = await session.send("@@main go");
    const costOf = (requests: ModelRequest[]) => {
      const { inputTokens, outputTokens } = billed(requests);
      return (3 * inputTokens + 15 * outputTokens) / 1e6;
    };

    expect(usage.costUsd).toBeCloseTo(costOf(server.requests), 8);
    expect(agents[0]?.usage.costUsd).toBeCloseTo(costOf(server.from("helper1")), 8);
  });

  test("effort is sent in the service's own form, an agent's setting wins, and unset sends none", async () => {
    const form = (effort: string) =>
      ({
        anthropic: { thinking: { type: "adaptive" }, output_config: { effort } },
        openai: { reasoning: { effort } },
        google: { generationConfig: { thinkingConfig: { thinkingLevel: effort } } },
        openrouter: { reasoning: { effort } },
        ollama: { reasoning_effort: effort },
        compatible: { reasoning_effort: effort },
      })[wire];
    const answers = { helper: [{ text: "ok" }] };
    const settings = { effort: "high", agents: { explore: { effort: "low" } } };
    const [set, unset] = [
      await openWired({ wire, scripts: answers, settings }),
      await openWired({ wire, scripts: answers }),
    ];
    await set.finish("helper");
    await set.finish("helper", { agent: "explore" });
    await unset.finish("helper");

    expect(set.server.requests.map(({ body }) => body)).toMatchObject([form("high"), form("low")]);
    expect(JSON.stringify(unset.server.requests[0]?.body)).not.toMatch(/effort"|thinking(Level|Budget)|budget_tokens/);
  });
});

describe("caching", () => {
  test("Anthropic reads all of an agent's last request from the cache, even after a step of 30 calls", async () => {
    const many = Array.from({ length: 30 }, () => reading("b.txt"));
    const { server, finish } = await openWired({
      wire: "anthropic",
      files,
      scripts: { helper: [calling(reading("a.txt")), calling(...many), calling(reading("b.txt")), { text: "ok" }] },
    });
    await finish("helper");

    const usages = server.requests.map(({ usage }) => usage);
    expect(usages[1]?.cacheWrite).toBeGreaterThan(2000);
    expect(usages.slice(1).map(({ cacheRead }) => cacheRead)).toEqual(
      usages.slice(0, -1).map(({ cacheRead, cacheWrite }) => cacheRead + cacheWrite),
    );
  });

  test("of Anthropic siblings that start together, only one pays to write their shared prefix", async () => {
    const { server, finish } = await openWired({
      wire: "anthropic",
      scripts: { helper: [{ text: "ok", delayMs: 100 }] },
    });
    await Promise.all(helpers.map((name) => finish(name)));

    expect(server.requests.map(({ usage }) => usage.cacheRead > 0)).toEqual([false, true, true]);
  });

  test.each([
    ["openrouter/anthropic/claude-sonnet-5.5", true],
    ["openrouter/openai/gpt-6-sol", false],
  ])("OpenRouter gets cache marks only for Anthropic's models: %s", async (model, isMarked) => {
    const { server, finish } = await openWired({ wire: "openrouter", files, scripts, settings: { model } });
    await finish("helper");

    const ends = server.requests.map(({ body }) => (body.messages as unknown[]).at(-1));
    expect(ends.map((message) => marksIn(message) > 0)).toEqual([isMarked, isMarked, isMarked]);
  });

  test("OpenAI siblings share one cache key, and nothing is stored on the server", async () => {
    const { session, server } = await openWired({ wire: "openai", files, scripts });
    await session.send("@@main go");

    const keys = new Set(server.from("helper").map(({ body }) => body.prompt_cache_key));
    expect([...keys]).toEqual([expect.stringMatching(/^.{1,64}$/)]);
    expect(server.from("helper1").at(-1)?.usage.cacheRead).toBeGreaterThan(2000);
    expect(new Set(server.requests.map(({ body }) => body.store))).toEqual(new Set([false]));
  });
});

describe("prices", () => {
  test("a listed model is priced with no setting, cache reads and writes at their own rates", async () => {
    const settings = { model: "anthropic/claude-sonnet-4-5" };
    const { server, finish } = await openWired({ wire: "anthropic", files, scripts, settings });
    const { usage } = await finish("helper");

    const costs = server.requests.map(
      ({ usage: { input, output, cacheRead, cacheWrite } }) =>
        3 * (input - cacheRead - cacheWrite) + 0.3 * cacheRead + 3.75 * cacheWrite + 15 * output,
    );
    expect(server.requests.at(-1)?.usage.cacheRead).toBeGreaterThan(0);
    expect(usage.costUsd).toBeCloseTo(costs.reduce((sum, cost) => sum + cost) / 1e6, 8);
  });

  test.each([
    ["anthropic", "anthropic/claude-unheard-of-9"],
    ["compatible", "local/claude-sonnet-4-5"],
  ] as const)("the cost is null where no price is known: %s, %s", async (wire, model) => {
    const { session } = await openWired({ wire, files, scripts, settings: { model } });
    const { usage, agents } = await session.send("@@main go");

    expect([usage, ...agents.map((agent) => agent.usage)].map(({ costUsd }) => costUsd)).toEqual(Array(4).fill(null));
  });
});

test.each([
  ["anthropic", "claude-haiku-4-5", /"budget_tokens":\d+/],
  ["anthropic", "claude-opus-4-1-20250805", /"budget_tokens":\d+/],
  ["anthropic", "claude-opus-4-7", /"adaptive"/],
  ["google", "gemini-2.5-flash", /"thinkingBudget":\d+/],
] as const)("effort takes the form that an older model accepts: %s/%s", async (wire, id, form) => {
  const settings = { model: `${wire}/${id}`, effort: "high" };
  const { server, finish } = await openWired({ wire, files, scripts, settings });

  expect(await finish("helper")).toMatchObject({ status: "completed" });
  expect(JSON.stringify(server.requests[0]?.body)).toMatch(form);
});

test("effort is left out for a model that has no reasoning", async () => {
  const settings = { model: "openai/gpt-4.1", effort: "high" };
  const { server, finish } = await openWired({ wire: "openai", scripts: { helper: [{ text: "ok" }] }, settings });

  expect(await finish("helper")).toMatchObject({ status: "completed" });
  expect(server.requests[0]?.body).not.toHaveProperty("reasoning");
});
