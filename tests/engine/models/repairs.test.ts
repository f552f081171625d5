// One refused request never ends a conversation: it is repaired once, and the user is told.

import { describe, expect, test } from "vitest";
import type { ServerOptions } from "../../support/servers/index.ts";
import { held } from "../../support/wait.ts";
import { calling, inTurn, names, reading } from "../../support/wired.ts";
import { containing, open, refusing, thinking, twoReads } from "./support.ts";

type Options = Parameters<typeof open>[0];

test.each<[string, Options, RegExp]>([
  ["a lower output limit", { wire: "anthropic", server: { maxOutputTokens: 20_000 } }, /20,000 tokens/],
  [
    "an output limit below that of the settings",
    { wire: "anthropic", server: { maxOutputTokens: 20_000 }, provider: { maxOutputTokens: 50_000 } },
    /20,000 tokens/,
  ],
  ["a lower output limit on Bedrock", { wire: "bedrock", server: { maxOutputTokens: 20_000 } }, /20,000 tokens/],
  ["a small balance", { wire: "openrouter", server: { affordableTokens: 5000 } }, /credit.*4,000 tokens/],
  ["an organisation that is not verified", { wire: "openai", server: { isUnverified: true } }, /show its reasoning/],
  [
    "a deployment that does not reason",
    { wire: "azure", server: { deployments: { "team-main": "gpt-4.1" } }, settings: { effort: "high" } },
    /effort is no longer sent/,
  ],
  ["Mistral under another name", { server: { vendor: "mistral" } }, /Mistral's rules/],
  ["DeepSeek under another name", { server: { vendor: "deepseek" } }, /reasoning_content/],
])("%s costs one request and one warning, and the next agent nothing", async (_, options, told) => {
  const helper = [{ calls: [reading("a.txt")], callId: "call_from_elsewhere" }, { text: "done" }];
  const { server, finish, warnings } = await open({ ...options, scripts: { helper } });

  for (const name of names("helper", 2))
    expect(await finish(name)).toMatchObject({ status: "completed", result: "done", steps: 2 });
  expect(server.declined).toHaveLength(1);
  expect(warnings()).toEqual([expect.stringMatching(told)]);
});

test("siblings that meet the same refusal cause one warning", async () => {
  const { finish, warnings } = await open({
    wire: "openai",
    server: { isUnverified: true },
    scripts: { helper: twoReads },
  });
  const reports = await Promise.all(names("helper", 4).map((name) => finish(name)));

  expect(reports.map(({ status }) => status)).toEqual(Array(4).fill("completed"));
  expect(warnings()).toHaveLength(1);
});

describe.each<[Options["wire"], message: string, gone: string, Options?]>([
  ["anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block", '"signature"'],
  [
    "anthropic",
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified",
    "Let me",
  ],
  [
    "anthropic",
    "messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`",
    "adaptive",
  ],
  ["bedrock", "Invalid `signature` in `thinking` block", '"signature"'],
  ["openai", "The encrypted content for item rs_1 could not be verified.", '"encrypted_content"'],
  ["google", "Thinking_config.include_thoughts is only enabled when thinking is enabled.", "includeThoughts"],
  ["openrouter", "Corrupted thought signature.", "reasoning_details", { model: "openrouter/x-ai/grok-4" }],
  ["compatible", "'messages.2' : property 'reasoning_content' is unsupported", "reasoning_content"],
  ["compatible", "Unrecognized request argument supplied: stream_options", "stream_options"],
  ["compatible", "Use 'max_completion_tokens' instead.", '"max_tokens"', { provider: { maxOutputTokens: 900 } }],
  ["ollama", '"qwen3" does not support thinking', "reasoning_effort", { settings: { effort: "low" } }],
])("on %s, after %s", (wire, message, gone, options) => {
  test("the cause is left out, and if that does not help the provider's words are given", async () => {
    const { server, finish, warnings } = await open({
      wire,
      ...options,
      scripts: {
        helper: inTurn(thinking(calling(reading("a.txt"))), refusing(message), { text: "done" }),
        doomed: [refusing(message)],
      },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    expect(server.requests.slice(1).map(({ body }) => JSON.stringify(body).includes(gone))).toEqual([true, false]);
    expect(warnings()).toHaveLength(1);
    expect(await finish("doomed")).toMatchObject({ status: "failed", reason: containing(message) });
    expect(server.from("doomed")).toHaveLength(2);
  });
});

test("a balance that covers no useful reply is no credit, in the provider's words", async () => {
  const { server, finish } = await open({ wire: "openrouter", server: { affordableTokens: 40 } });

  expect((await finish("helper")).reason).toMatch(/no credit.*can only afford 40/);
  expect(server.declined).toHaveLength(1);
});

test("a request above the cap for a minute is compacted, and not waited out", async () => {
  const pages = names("page", 6);
  const work = inTurn(...pages.map((page) => calling(reading(page))), { text: "all read" });
  const { server, finish, warnings, eventsOf } = await open({
    wire: "openai",
    server: { tokensPerMinute: 10_000 },
    files: Object.fromEntries(pages.map((page) => [page, `some words of ${page}\n`.repeat(400)])),
    scripts: { helper: (request) => (request.tools.length > 0 ? work(request) : { text: "my notes" }) },
  });

  expect(await finish("helper")).toMatchObject({ status: "completed", result: "all read" });
  expect(server.declined).toHaveLength(1);
  expect(eventsOf("retrying")).toEqual([]);
  expect(warnings()).toEqual([containing("10,000 tokens a minute")]);
});

describe.each(["anthropic", "openai", "google", "compatible", "bedrock"] as const)("a refusal on %s", (wire) => {
  const refusal = "That is against the rules.";
  // Bedrock gives only the reason for stopping.
  const words = wire === "bedrock" ? "content_filtered" : refusal;

  test("of the user's turn fails it with the explanation, and the next turn goes on without it", async () => {
    const { session, server } = await open({
      wire,
      scripts: { main: ({ latest }) => (latest.includes("FORBIDDEN") ? { refusal } : thinking({ text: "Gladly." })) },
    });
    await session.send("An early question");

    expect(await session.send("FORBIDDEN")).toMatchObject({ status: "failed", reason: containing(words) });
    expect(server.requests).toHaveLength(2);
    expect(await session.send("Something else")).toMatchObject({ status: "completed", text: "Gladly." });
    expect(server.requests.at(-1)?.told).toMatch(/An early question.*Something else/s);
  });

  test("of a tool's result withdraws that, and the run goes on", async () => {
    const { server, finish, warnings } = await open({
      wire,
      scripts: { helper: ({ step, told }) => (told.includes("beta") ? { refusal } : (twoReads[step] ?? {})) },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    expect(server.requests).toHaveLength(4);
    expect(server.requests[3]?.told).toMatch(/alpha.*withdrawn/s);
    expect(warnings()).toEqual([containing(words)]);
  });

  test("that is repeated ends the run", async () => {
    const { server, finish } = await open({ wire, scripts: { helper: [calling(reading("a.txt")), { refusal }] } });

    expect(await finish("helper")).toMatchObject({ status: "failed", reason: containing(words) });
    expect(server.requests).toHaveLength(3);
  });
});

test.each(["anthropic", "openai", "google", "compatible", "bedrock"] as const)(
  "on %s, a reply that is cut at the output limit is paid for twice at most",
  async (wire) => {
    const { server, finish } = await open({ wire, scripts: { helper: [{ fault: "length" }] } });

    expect(await finish("helper")).toMatchObject({ status: "failed", reason: containing("output limit") });
    expect(server.requests).toHaveLength(2);
  },
);

test("a model that thinks in silence for too long is asked once more", async () => {
  const { finish } = await open({
    wire: "google",
    settings: { subagents: { inactivityTimeout: "1s" } },
    scripts: { helper: inTurn(held({}), { text: "done" }) },
  });

  expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
});

test.each(["anthropic", "bedrock"] as const)("on %s, blank text does not move the thinking after it", async (wire) => {
  const blocks = [{ thinking: "One." }, { text: "\n\n" }, { thinking: "Two." }];
  const { finish, warnings, texts } = await open({
    wire,
    scripts: { helper: [{ blocks, calls: [reading("a.txt")] }, { text: "done" }] },
  });

  expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
  expect(warnings()).toEqual([]);
  expect(texts("replied").join()).not.toContain("…");
});

test.each<[string, ServerOptions?]>([
  ["local/mistral-large-latest"],
  ["local/deepseek-reasoner"],
  ["local/kimi-k2.5"],
  ["local/big", { omitsFinishReason: true }],
])("%s %j takes a steer after a result, and a history that another model wrote", async (model, options) => {
  const step = held(calling(reading("b.txt")));
  const { session, server, finish, warnings } = await open({
    server: options,
    scripts: { helper: [thinking(calling(reading("a.txt"))), { text: "first" }, step, thinking({ text: "done" })] },
  });
  const { id } = await finish("helper", { model: "local/other" });
  const { result } = await session.delegate({ resume: id, task: "Go on", model });
  await step.reached;
  await session.steer(id, "Use tabs");
  step.release();

  expect(await result).toMatchObject({ status: "completed", result: "done" });
  expect(server.requests.at(-1)?.told).toMatch(/beta.*Use tabs/s);
  expect(warnings()).toEqual([]);
});

test("OpenRouter's error has the words of the provider behind it", async () => {
  const upstream = "prompt is too long: 9000 tokens > 8500 maximum";
  const { finish } = await open({ wire: "openrouter", scripts: { helper: [{ fault: "overflow", upstream }] } });

  expect((await finish("helper")).reason).toMatch(/context window.*prompt is too long/);
});

// As public bug reports quote them, with other figures.
test.each<[message: string, statesWindow: boolean, status?: number]>([
  ["prompt is too long: 61000 tokens > 50000 maximum", true],
  ["input length and `max_tokens` exceed context limit: 41000 + 20000 > 50000, decrease input length", true],
  ["The input token count (61000) exceeds the maximum number of tokens allowed (50000).", true],
  ["The input token count exceeds the maximum number of tokens allowed 50000.", true],
  ["Unable to submit request because the input token count is 61000 but model only supports up to 50000.", true],
  ["This model's maximum context length is 50000 tokens. However, your messages resulted in 61000 tokens.", true],
  ["Input tokens exceed the configured limit of 50000 tokens. Your messages resulted in 61000 tokens.", true],
  ["This model's maximum prompt length is 50000 but the request contains 61000 tokens.", true],
  ["Your request exceeded model token limit: 50000 (requested: 61000)", true],
  ["Prompt contains 61000 tokens, too large for model with 50000 maximum context length", true],
  ["prompt token count of 61000 exceeds the limit of 50000", true],
  ["The input (61000 tokens) is longer than the model's context length (50000 tokens).", true],
  ["Input length (61000) exceeds model's maximum context length (50000).", true],
  ["Requested token count exceeds the model's maximum context length of 50,000 tokens.", true],
  ["Input length 61000 exceeds the maximum allowed input length of 50000 tokens.", true],
  ["Prompt has 61000 tokens, but the configured context size is 50000 tokens", true],
  ["Range of input length should be [1, 50000]", true],
  ["request (61000 tokens) exceeds the available context size (50000 tokens), try increasing it", true],
  ["Please reduce the length of the messages or completion. Current length is 61000 while limit is 50000", true],
  [
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 50000. Given: 61000 `inputs` tokens",
    true,
    422,
  ],
  ["the request exceeds the available context size, try increasing it", false, 500],
  ["The number of tokens to keep from the initial prompt is greater than the context length", false],
  ["Your input exceeds the context window of this model.", false],
  ["Input is too long for requested model.", false],
  ["invalid params, context window exceeds limit (2013)", false],
  ["Prompt exceeds max length", false],
  ["prompt too long; exceeded max context length by 11000 tokens", false],
  ["Request exceeds the maximum size", false, 413],
])("an overflow is known by: %s", async (message, statesWindow, status) => {
  const { server, finish, warnings } = await open({ scripts: { helper: [refusing(message, status)] } });

  expect((await finish("helper")).reason).toContain("does not fit the context window");
  expect(server.requests).toHaveLength(1);
  expect(warnings()).toEqual([containing(statesWindow ? "be 50,000 tokens" : "be 8,192 tokens")]);
});
