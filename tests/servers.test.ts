// The mock servers are only worth trusting if they refuse bad requests and real clients can read them.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { API_KEY, startServer, WIRES } from "./support/servers/index.ts";

const chatClient = (id) => (options) => createOpenAI(options).chat(id);
const CLIENTS = {
  anthropic: (options) => createAnthropic(options)("claude-sonnet-5-5"),
  openai: (options) => createOpenAI(options)("gpt-6-sol"),
  google: (options) => createGoogleGenerativeAI(options)("gemini-3.8-flash"),
  openrouter: chatClient("anthropic/claude-sonnet-5.5"),
  ollama: chatClient("qwen3"),
  compatible: chatClient("big"),
};
const NATIVE = ["anthropic", "openai", "google"];
const MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };
const LOOK = {
  type: "function",
  name: "look",
  inputSchema: { type: "object", properties: { at: { type: "string" } } },
};
const CALLS = ["a", "b"].map((at) => ["look", { at }]);
const opening = (system = "Be brief.", providerOptions = {}) => [
  { role: "system", content: system, providerOptions },
  { role: "user", content: [{ type: "text", text: "@@job7 go" }] },
];

async function connect(wire, job, apiKey = API_KEY) {
  const server = await startServer(wire, { job });
  onTestFinished(server.close);
  const sent = { url: "", init: {} };
  const spy = (url, init) => fetch(url, Object.assign(sent, { url, init }).init);
  const model = CLIENTS[wire]({ baseURL: server.url, apiKey, fetch: spy });

  async function ask(prompt = opening(), openai = { store: false }) {
    const { stream } = await model.doStream({ prompt, tools: [LOOK], providerOptions: { openai } });
    const parts = [];
    for await (const part of stream) parts.push(part);
    return { parts, content: contentOf(parts), finish: parts.find(({ type }) => type === "finish") };
  }
  function resend(change) {
    const body = JSON.parse(sent.init.body);
    change(body);
    return fetch(sent.url, { ...sent.init, body: JSON.stringify(body) });
  }
  return { server, ask, resend };
}

function contentOf(parts) {
  const content = new Map();
  for (const { type, id, delta = "", toolCallId, toolName, input, providerMetadata } of parts) {
    const [kind] = type.split("-");
    if (type === "tool-call") {
      content.set(toolCallId, {
        type,
        toolCallId,
        toolName,
        input: JSON.parse(input),
        providerOptions: providerMetadata,
      });
    } else if (kind === "text" || kind === "reasoning") {
      const { text = "", providerOptions } = content.get(kind + id) ?? {};
      content.set(kind + id, { type: kind, text: text + delta, providerOptions: providerMetadata ?? providerOptions });
    }
  }
  return [...content.values()];
}

async function twoSteps(wire, openai?) {
  // The SDK's chat client drops reasoning, which OpenRouter would rightly refuse.
  const reasoning = wire === "openrouter" ? undefined : "Two places.";
  const client = await connect(wire, [{ reasoning, text: "On it now.", calls: CALLS }, { text: "All done." }]);
  const first = await client.ask(opening(), openai);
  const results = first.content
    .filter(({ type }) => type === "tool-call")
    .map(({ toolCallId, toolName, input }) => ({
      type: "tool-result",
      toolCallId,
      toolName,
      output: { type: "text", value: `saw ${input.at}` },
    }));
  const history = [...opening(), { role: "assistant", content: first.content }, { role: "tool", content: results }];
  return { ...client, first, second: await client.ask(history, openai) };
}

describe.each(WIRES)("%s", (wire) => {
  test("a real client completes two steps", async () => {
    const { server, first, second } = await twoSteps(wire);
    if (NATIVE.includes(wire)) expect(first.content[0]).toMatchObject({ type: "reasoning", text: "Two places." });
    expect(second.content).toMatchObject([{ type: "text", text: "All done." }]);
    expect(server.violations).toEqual([]);
    expect(server.from("job")).toMatchObject([
      { name: "job7", step: 0, system: "Be brief.", tools: ["look"], latest: "@@job7 go" },
      { step: 1, told: "@@job7 go\nsaw a\nsaw b", latest: "saw a\nsaw b" },
    ]);
    const { input, output } = server.requests[0].usage;
    expect(first.finish.usage).toMatchObject({ inputTokens: { total: input }, outputTokens: { total: output } });
  });

  test("scripted faults reach the client, and are no violations", async () => {
    let fault = "";
    const { server, ask } = await connect(wire, () => ({ fault, retryAfterSeconds: 7 }));
    for (fault of ["bad-key", "no-credit", "unknown-model", "overload", "server-error", "overflow"]) {
      await expect(ask()).rejects.toMatchObject({ data: { error: { message: expect.any(String) } } });
    }
    fault = "rate-limit";
    const limited = await ask().catch((error) => error);
    expect(limited.statusCode).toBe(429);
    expect(limited.responseHeaders["retry-after"] ?? /"retryDelay":"(\d+)s"/.exec(limited.responseBody)[1]).toBe("7");
    for (fault of ["length", "cut", "error-in-stream"]) {
      const { content, finish } = await ask();
      expect(content[0].text).toBeTruthy();
      expect(finish?.finishReason.unified ?? "none").toMatch(fault === "length" ? "length" : /none|other|error/);
    }
    expect(server.violations).toEqual([]);
  });

  test("a wrong key is refused, where one is needed", async () => {
    const { server, ask } = await connect(wire, [{ text: "Hello." }], "wrong");
    await ask().catch(() => {});
    expect(server.violations).toHaveLength(wire === "ollama" ? 0 : 1);
  });
});

const set = (pick, fields) => (body) => Object.assign(pick(body), fields);
const top = (fields) => set((body) => body, fields);
const UNION = { anyOf: [{ type: "object" }] };
const marked = { type: "text", text: "x", cache_control: { type: "ephemeral" } };
const geminiTool = (body) => body.tools[0].functionDeclarations[0];

// Each row spoils the valid second request of `twoSteps` in one way.
test.each([
  ["anthropic", "ids were found without", (b) => b.messages[2].content.pop()],
  ["anthropic", "ids were found without", (b) => b.messages[2].content.unshift({ type: "text", text: "x" })],
  ["anthropic", "unexpected `tool_use_id`", (b) => b.messages[1].content.pop()],
  ["anthropic", "must be non-empty", set((b) => b.messages[1].content[1], { text: "" })],
  ["anthropic", "non-whitespace", top({ system: " " })],
  ["anthropic", "should match pattern", set((b) => b.messages[1].content[2], { id: "functions.t:0" })],
  ["anthropic", "ids must be unique", (b) => b.messages.push(b.messages[1], b.messages[2])],
  ["anthropic", "anyOf at the top level", set((b) => b.tools[0].input_schema, UNION)],
  ["anthropic", "prefill", (b) => b.messages.push({ role: "assistant", content: "So" })],
  ["anthropic", "maximum of 4", top({ system: Array(5).fill(marked) })],
  ["anthropic", "cannot be modified", set((b) => b.messages[1].content[0], { thinking: "Else." })],
  ["anthropic", "Invalid `signature`", set((b) => b.messages[1].content[0], { signature: "forged" })],
  ["anthropic", "different conversation", top({ system: "Be thorough." })],
  ["anthropic", "different conversation", top({ tools: [] })],
  ["anthropic", "`temperature`", top({ temperature: 0 })],
  ["anthropic", "type.adaptive", top({ model: "claude-haiku-4-5-20251001", thinking: { type: "adaptive" } })],
  ["anthropic", "forced tool use", top({ tool_choice: { type: "any" } })],
  ["openai", "No tool output found", (b) => b.input.pop()],
  ["openai", "No tool call found", (b) => b.input.splice(4, 1)],
  ["openai", "required 'reasoning' item", (b) => b.input.splice(2, 1)],
  ["openai", "not persisted", set((b) => b.input[2], { encrypted_content: undefined })],
  ["openai", "could not be verified", set((b) => b.input[2], { encrypted_content: "forged" })],
  ["openai", "does not match pattern", set((b) => b.tools[0], { name: "a.b" })],
  ["openai", "'temperature'", top({ temperature: 0 })],
  ["google", "number of function response parts", (b) => b.contents[2].parts.pop()],
  ["google", "immediately after a user turn", (b) => b.contents.shift()],
  ["google", "ending with a model turn", (b) => b.contents.push({ role: "model", parts: [{ text: "So" }] })],
  ["google", "missing a thought_signature", (b) => b.contents[1].parts.reverse()],
  ["google", "Corrupted", set((b) => b.contents[1].parts[2], { thoughtSignature: "forged" })],
  ["google", "additionalProperties", set((b) => geminiTool(b).parameters, { additionalProperties: false })],
  ["google", "Invalid function name", set(geminiTool, { name: "1st" })],
  ["openrouter", "Invalid `signature`", set((b) => b.messages[2], { reasoning_details: [{ text: "x" }] })],
  ["openrouter", "prefill", (b) => b.messages.push({ role: "assistant", content: "So" })],
  ["ollama", "tool_choice", top({ tool_choice: "required" })],
  ["compatible", "must be followed by tool messages", (b) => b.messages.pop()],
  ["compatible", "1 to 40", set((b) => b.messages[2].tool_calls[0], { id: "x".repeat(46) })],
  ["compatible", "no union", set((b) => b.tools[0].function.parameters, UNION)],
  ["compatible", "must be at the beginning", (b) => b.messages.push({ role: "system", content: "News." })],
  ["compatible", "No script", set((b) => b.messages[1], { content: "@@stranger" })],
])("%s refuses: %s", async (wire, fragment, spoil) => {
  const { server, resend } = await twoSteps(wire);
  const response = await resend(spoil);
  expect(response.status).toBe(fragment === "not persisted" ? 404 : 400);
  expect((await response.json()).error.message).toContain(fragment);
  expect(server.violations).toEqual([expect.stringContaining(fragment)]);
});

test("anthropic lets a cache mark move without unbinding the thinking", async () => {
  const { resend } = await twoSteps("anthropic");
  expect((await resend(set((b) => b.system[0], { cache_control: marked.cache_control }))).status).toBe(200);
});

test("openai resolves references to stored items", async () => {
  const { server } = await twoSteps("openai", { store: true });
  expect(server.requests[1].body.input[2].type).toBe("item_reference");
});

test("openrouter wants reasoning_details back with the calls", async () => {
  const { ask, resend } = await connect("openrouter", [{ reasoning: "Hm.", calls: [CALLS[0]], callId: "c1" }]);
  await ask();
  const lines = (await (await resend(() => {})).text()).match(/(?<=^data: )\{.*/gm);
  const details = lines.flatMap((line) => JSON.parse(line).choices[0]?.delta.reasoning_details ?? []);
  const tool_calls = [{ id: "c1", function: { name: "look", arguments: "{}" } }];
  const result = { role: "tool", tool_call_id: "c1", content: "saw a" };
  const replay = (reasoning_details) =>
    resend((b) => b.messages.push({ role: "assistant", tool_calls, reasoning_details }, result));
  expect((await replay(details)).status).toBe(200);
  expect((await replay(undefined)).status).toBe(400);
});

describe("prompt caching", () => {
  const LONG = "word ".repeat(4000);
  const hits = (server) => server.requests.map(({ usage }) => usage.cacheRead > 0);

  test("anthropic caches only by marks, and only once a response has started", async () => {
    const bothArrived = () => expect.poll(() => server.requests.length).toBeGreaterThan(1);
    const { server, ask } = await connect("anthropic", () => bothArrived().then(() => ({ text: "Hello." })));
    await Promise.all([ask(opening(LONG, MARK)), ask(opening(LONG, MARK))]);
    await ask(opening(LONG));
    const { finish } = await ask(opening(LONG, MARK));
    expect(hits(server)).toEqual([false, false, false, true]);
    expect(finish.usage.inputTokens.cacheRead).toBe(server.requests[0].usage.cacheWrite);
  });

  test("openai caches by prefix and key", async () => {
    const { server, ask } = await connect("openai", [{ text: "Hello." }]);
    for (const promptCacheKey of ["one", "two", "one"]) await ask(opening(LONG), { promptCacheKey });
    expect(hits(server)).toEqual([false, false, true]);
  });
});
