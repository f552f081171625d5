// The mock servers are only worth trusting if they refuse bad requests and real clients can read them.
import { crc32 } from "node:zlib";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { isSigned } from "./aws.ts";
import { API_KEY, AWS_KEYS, startServer, WIRES } from "./index.ts";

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
const SHOW_THINKING = {
  anthropic: { thinking: { type: "adaptive", display: "summarized" } },
  google: { thinkingConfig: { includeThoughts: true } },
};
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
    const providerOptions = { ...SHOW_THINKING, openai: { reasoningSummary: "auto", ...openai } };
    const { stream } = await model.doStream({ prompt, tools: [LOOK], providerOptions });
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

async function twoSteps(wire, openai?, blocks?) {
  // The SDK's chat client drops reasoning, which OpenRouter would rightly refuse.
  const reasoning = wire === "openrouter" ? undefined : "Two places.";
  const client = await connect(wire, [{ blocks, reasoning, text: "On it now.", calls: CALLS }, { text: "All done." }]);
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
  ["anthropic", "128001 > 128000, which is the maximum", top({ max_tokens: 128_001 })],
  ["anthropic", "128000 > 64000", top({ model: "claude-haiku-4-5", thinking: undefined })],
  ["anthropic", "display: Input should be", set((b) => b.thinking, { display: "updates" })],
  ["anthropic", "cannot be modified", (b) => b.messages[1].content.unshift({ type: "text", text: "x" })],
  ["openai", "No tool output found", (b) => b.input.pop()],
  ["openai", "No tool call found", (b) => b.input.splice(4, 1)],
  ["openai", "required 'reasoning' item", (b) => b.input.splice(2, 1)],
  ["openai", "not persisted", set((b) => b.input[2], { encrypted_content: undefined })],
  ["openai", "could not be verified", set((b) => b.input[2], { encrypted_content: "forged" })],
  ["openai", "does not match pattern", set((b) => b.tools[0], { name: "a.b" })],
  ["openai", "'temperature'", top({ temperature: 0 })],
  ["openai", "'reasoning.effort' is not supported", top({ model: "gpt-4.1", reasoning: { effort: "low" } })],
  ["openai", "Encrypted content is not supported", top({ model: "gpt-4.1", reasoning: undefined })],
  ["openai", "Invalid value: 'aside'", set((b) => b.input[3], { phase: "aside" })],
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
  ["compatible", "must be passed back", top({ model: "deepseek-reasoner" })],
  ["compatible", "No script", set((b) => b.messages[1], { content: "@@stranger" })],
])("%s refuses: %s", async (wire, fragment, spoil) => {
  const { server, resend } = await twoSteps(wire);
  const response = await resend(spoil);
  expect(response.status).toBe(fragment === "not persisted" ? 404 : 400);
  const { error } = await response.json();
  expect(wire === "openrouter" ? error.metadata.raw : error.message).toContain(fragment);
  expect(server.violations).toEqual([expect.stringContaining(fragment)]);
});

test("anthropic lets a cache mark move without unbinding the thinking", async () => {
  const { resend } = await twoSteps("anthropic");
  expect((await resend(set((b) => b.system[0], { cache_control: marked.cache_control }))).status).toBe(200);
});

test("anthropic wants the text between two thinking blocks kept, and not blank", async () => {
  const { server, resend } = await twoSteps("anthropic", undefined, [{ thinking: "First." }, { text: "Then:" }]);
  expect(server.violations).toEqual([]);
  await resend((b) => b.messages[1].content.splice(1, 1));
  await resend(set((b) => b.messages[1].content[1], { text: "\n\n" }));
  expect(server.violations).toEqual([
    expect.stringMatching(/^messages.1.content.1: .* cannot be modified/),
    expect.stringContaining("non-whitespace"),
  ]);
});

test.each(NATIVE)("%s's own client reads a refusal as one", async (wire) => {
  const { ask } = await connect(wire, [{ refusal: "Not this." }]);
  const { parts, finish } = await ask();
  expect(finish.finishReason.unified).toBe("content-filter");
  expect(JSON.stringify(parts)).toMatch(wire === "google" ? "PROHIBITED_CONTENT" : /Not t.*his\./);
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

const user = (content) => ({ role: "user", content });
const BEARER = { authorization: `Bearer ${API_KEY}` };
const PROJECT = "/v1/projects/p/locations/global/publishers";
const GEMINI = "models/gemini-3.8-flash:streamGenerateContent?alt=sse";
const CLAUDE = { stream: true, max_tokens: 9000, messages: [user("go")] };
const CONTENTS = { contents: [{ role: "user", parts: [{ text: "go" }] }] };
const chatRequest = (wire, model) => [
  wire,
  "/chat/completions",
  BEARER,
  { model, stream: true, messages: [user("go")] },
];
const converse = (id) => `/model/${encodeURIComponent(id)}/converse-stream`;

// The least that each route accepts: its wire, path, headers and body.
const REQUESTS = {
  anthropic: [
    "anthropic",
    "/messages",
    { "x-api-key": API_KEY, "anthropic-version": "2023-06-01" },
    { ...CLAUDE, model: "claude-sonnet-5-5" },
  ],
  openai: ["openai", "/responses", BEARER, { model: "gpt-6-sol", stream: true, input: "go" }],
  google: ["google", `/${GEMINI}`, { "x-goog-api-key": API_KEY }, CONTENTS],
  openrouter: chatRequest("openrouter", "qwen/qwen3"),
  ollama: chatRequest("ollama", "qwen3"),
  compatible: chatRequest("compatible", "big"),
  mistral: chatRequest("compatible", "magistral-medium"),
  azure: ["azure", "/openai/v1/responses", { "api-key": API_KEY }, { model: "team-main", stream: true, input: "go" }],
  vertex: ["vertex", `${PROJECT}/google/${GEMINI}`, BEARER, CONTENTS],
  vertexExpress: ["vertex", `/v1/publishers/google/${GEMINI}`, { "x-goog-api-key": API_KEY }, CONTENTS],
  vertexClaude: [
    "vertex",
    `${PROJECT}/anthropic/models/claude-sonnet-5-5:streamRawPredict`,
    BEARER,
    { ...CLAUDE, anthropic_version: "vertex-2023-10-16" },
  ],
  bedrock: ["bedrock", converse("us.anthropic.claude-sonnet-5-5"), BEARER, { messages: [user([{ text: "go" }])] }],
};

async function direct(name, main = [{ text: "Hello." }], options = {}) {
  const [wire, path, headers, body] = REQUESTS[name];
  const server = await startServer(wire, { main }, options);
  onTestFinished(server.close);
  async function post(fields = {}, moreHeaders = {}, to = path) {
    const init = {
      method: "POST",
      headers: { ...headers, ...moreHeaders },
      body: JSON.stringify({ ...body, ...fields }),
    };
    const response = await fetch(server.url + to, init);
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = String(bytes);
    const events = (text.match(/(?<=^data: )\{.*/gm) ?? []).map((line) => JSON.parse(line));
    return { status: response.status, headers: response.headers, bytes, text, events };
  }
  return { server, post };
}

test.each(Object.keys(REQUESTS))("%s answers, needs its key, and tells how long an outage lasts", async (name) => {
  let reply = { text: "Hello." };
  const { server, post } = await direct(name, () => reply);
  expect(await post()).toMatchObject({ status: 200, text: expect.stringContaining("Hello.") });
  reply = { fault: "server-error", retryAfterSeconds: 7 };
  expect((await post()).headers.get("retry-after")).toBe("7");
  await post({}, { authorization: "wrong", "api-key": "wrong", "x-api-key": "wrong", "x-goog-api-key": "wrong" });
  expect(server.violations).toHaveLength(name === "ollama" ? 0 : 1);
});

test("a server that is down refuses connections, and comes back on its port", async () => {
  const { server, post } = await direct("compatible");
  await server.down();
  await expect(post()).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } });
  await server.up();
  expect((await post()).status).toBe(200);
});

const called = (id, more = {}) => [
  user("go"),
  { role: "assistant", tool_calls: [{ id, function: { name: "look", arguments: "{}" } }], ...more },
  { role: "tool", tool_call_id: id, content: "saw" },
];
const LOW = { reasoning: { effort: "low" } };

// Each row has a request that is declined, and then the fields and headers that get it through.
test.each([
  ["anthropic", 400, "workspace-id is required", { workspaceId: "w1" }, {}, {}, { "anthropic-workspace-id": "w1" }],
  ["anthropic", 400, "9000 > 8192", { maxOutputTokens: 8192 }, {}, { max_tokens: 8192 }],
  ["bedrock", 400, "4096 > 2048", { maxOutputTokens: 2048 }, {}, { inferenceConfig: { maxTokens: 2048 } }],
  ["openai", 429, "(TPM): Limit 100, Requested 113", { tokensPerMinute: 100 }, { input: "word".repeat(101) }, {}],
  ["openai", 400, "must be verified", { isUnverified: true }, { reasoning: { summary: "auto" } }, LOW],
  ["azure", 400, "'reasoning.effort'", { deployments: { "team-main": "gpt-4.1" } }, LOW, {}],
  ["azure", 404, "deployment for this resource", {}, { model: "gpt-6-sol" }, LOW],
  ["openrouter", 402, "65536 tokens, but can only afford 900", { affordableTokens: 900 }, {}, { max_tokens: 900 }],
  [
    "compatible",
    400,
    "a length of 9",
    { vendor: "mistral" },
    { messages: called("c1") },
    { messages: called("abcDEF123") },
  ],
  [
    "compatible",
    400,
    "passed back",
    { vendor: "deepseek" },
    { messages: called("c1") },
    { messages: called("c1", { reasoning_content: "" }) },
  ],
])("%s declines with %i, and no violation: %s", async (name, status, fragment, options, bad, good, headers = {}) => {
  const { server, post } = await direct(name, undefined, options);
  expect(await post(bad)).toMatchObject({ status, text: expect.stringContaining(fragment) });
  expect((await post(good, headers)).status).toBe(200);
  expect(server).toMatchObject({ violations: [], declined: [expect.stringContaining(fragment)] });
});

const toolConfig = { tools: [{ toolSpec: { name: "look", inputSchema: { json: LOOK.inputSchema } } }] };
const toolUse = { toolUse: { toolUseId: "c1", name: "look", input: {} } };
const toolResult = { toolResult: { toolUseId: "c1", content: [{ text: "saw" }] } };
const cachePoint = { cachePoint: { type: "default" } };
const forged = { reasoningContent: { reasoningText: { text: "", signature: "forged" } } };
const conversed = (said, answer = [toolResult]) => ({
  toolConfig,
  messages: [user([{ text: "go" }]), { role: "assistant", content: said }, user(answer)],
});

test.each([
  ["mistral", "role 'user' after role 'tool'", { messages: [...called("abcDEF123"), user("and")] }],
  ["mistral", "with a length of 9", { messages: called("call_1234") }],
  ["mistral", "reasoning_content", { messages: called("abcDEF123", { reasoning_content: "Hm." }) }],
  ["mistral", "max_completion_tokens", { max_completion_tokens: 100 }],
  [
    "mistral",
    "either content or tool_calls",
    { messages: [user("go"), { role: "assistant", content: "" }, user("go")] },
  ],
  ["mistral", "Expected last role", { messages: [user("go"), { role: "assistant", content: "So" }] }],
  ["vertex", "valid role", { contents: [{ parts: [{ text: "go" }] }] }],
  [
    "vertex",
    "Cannot find field",
    { contents: [{ role: "model", parts: [{ functionCall: { id: "c1", name: "look" } }] }] },
  ],
  ["vertexClaude", "anthropic_version", { anthropic_version: undefined }],
  ["vertexClaude", "model: Extra inputs", { model: "claude-sonnet-5-5" }],
  ["vertexClaude", "`temperature`", { temperature: 0 }],
  ["bedrock", "inference profile", {}, converse("anthropic.claude-sonnet-5-5")],
  [
    "bedrock",
    "prompt caching",
    { system: [{ text: "x" }, cachePoint] },
    converse("us.meta.llama3-3-70b-instruct-v1:0"),
  ],
  ["bedrock", "start with a user", { messages: [{ role: "assistant", content: [{ text: "So" }] }] }],
  ["bedrock", "toolConfig field must be defined", { ...conversed([toolUse]), toolConfig: undefined }],
  ["bedrock", "only set one", { system: [{ text: "x", ...cachePoint }] }],
  ["bedrock", "greater than or equal to 1", { toolConfig: { tools: [] } }],
  ["bedrock", "auto, any, tool", { toolConfig: { ...toolConfig, toolChoice: { none: {} } } }],
  ["bedrock", "toolSpec.name", { toolConfig: { tools: [{ toolSpec: { name: "a.b" } }] } }],
  ["bedrock", "toolSpec.description", { toolConfig: { tools: [{ toolSpec: { name: "a", description: "" } }] } }],
  ["bedrock", "is empty", conversed([])],
  ["bedrock", "is blank", conversed([{ text: "" }, toolUse])],
  ["bedrock", "nothing available to cache", conversed([cachePoint, toolUse])],
  ["bedrock", "after reasoning block", conversed([forged, cachePoint, toolUse])],
  ["bedrock", "input is invalid", conversed([{ toolUse: { ...toolUse.toolUse, input: "" } }])],
  ["bedrock", "toolUse.toolUseId", conversed([{ toolUse: { ...toolUse.toolUse, toolUseId: "c 1" } }])],
  ["bedrock", "toolUse.name", conversed([{ toolUse: { ...toolUse.toolUse, name: "a.b" } }])],
  [
    "bedrock",
    "status value is error",
    conversed([toolUse], [{ toolResult: { toolUseId: "c1", content: [], status: "error" } }]),
  ],
  ["bedrock", "Expected toolResult", conversed([toolUse], [{ text: "and" }])],
  ["bedrock", "exceeds the number of toolUse", conversed([{ text: "So" }])],
  ["bedrock", "Invalid `signature`", conversed([forged, toolUse])],
])("%s refuses: %s", async (name, fragment, fields, path?) => {
  const { server, post } = await direct(name);
  const { status, text } = await post(fields, {}, path);
  expect(status).toBe(text.includes("extra_forbidden") ? 422 : 400);
  expect(text).toContain(fragment);
  expect(server.violations).toEqual([expect.stringContaining(fragment)]);
});

test("an anthropic gateway takes its token, and no key", async () => {
  const { post } = await direct("anthropic", undefined, { bearerToken: "gate" });
  expect((await post()).status).toBe(401);
  expect((await post({}, { authorization: "Bearer gate" })).status).toBe(200);
});

test.each([
  [undefined, ""],
  ["updates", "Next, b."],
  ["summarized", "Hm.Next, b."],
])("with the display %s, anthropic's thinking is '%s'", async (display, shown) => {
  const { post } = await direct("anthropic", [{ reasoning: "Hm.", note: "Next, b.", calls: CALLS }]);
  const beta = { "anthropic-beta": "thinking-display-updates-2026-08-18" };
  const { events } = await post({ thinking: { type: "adaptive", display } }, beta);
  expect(events.map(({ delta }) => delta?.thinking).join("")).toBe(shown);
  expect(events.filter(({ delta }) => delta?.signature)).toHaveLength(2);
});

test("anthropic goes on refusing while the refused turn is in the history", async () => {
  const { post } = await direct("anthropic", ({ latest }) =>
    latest === "bad" ? { refusal: "No." } : { text: "Yes." },
  );
  const stopOf = async (...messages) => (await post({ messages })).events.at(-2).delta;
  const refused = { stop_reason: "refusal", stop_details: { explanation: "No." } };
  expect(await stopOf(user("bad"))).toMatchObject(refused);
  expect(await stopOf(user("bad"), { role: "assistant", content: "So" }, user("good"))).toMatchObject(refused);
  expect(await stopOf(user("good"))).toMatchObject({ stop_reason: "end_turn" });
});

test.each(["openai", "google"])("%s keeps its reasoning to itself unless asked", async (name) => {
  const { post } = await direct(name, [{ reasoning: "Private.", text: "Hello." }]);
  expect((await post()).text).not.toContain("Private.");
});

test("openai tells commentary from the final answer", async () => {
  const { ask } = await connect("openai", [{ note: "Looking.", text: "Found." }]);
  expect((await ask()).content).toMatchObject([
    { text: "Looking.", providerOptions: { openai: { phase: "commentary" } } },
    { text: "Found.", providerOptions: { openai: { phase: "final_answer" } } },
  ]);
});

describe("chat streams", () => {
  const THOUGHT = [{ reasoning: "Hm.", text: "Four." }];
  const deltasOf = ({ events }, field) => events.flatMap(({ choices }) => choices[0]?.delta[field] || []);

  test.each([
    ["tags", "<think>\nHm.\n</think>\n\nFour."],
    ["closing-tag", "Hm.\n</think>\n\nFour."],
  ])("reasoning as %s", async (reasoningAs, content) => {
    const { post } = await direct("compatible", THOUGHT, { reasoningAs });
    expect(deltasOf(await post(), "content").join("")).toBe(content);
  });

  test("mistral's content is a list of parts", async () => {
    const { post } = await direct("mistral", THOUGHT);
    expect(deltasOf(await post(), "content").slice(1)).toEqual([
      { type: "thinking", thinking: [{ type: "text", text: "." }] },
      { type: "text", text: "Four." },
    ]);
  });

  test("a refusal, and an end with no finish reason", async () => {
    const { post } = await direct("compatible", [{ refusal: "Not this." }], { omitsFinishReason: true });
    const response = await post();
    expect(deltasOf(response, "refusal").join("")).toBe("Not this.");
    expect(response.text).toContain("[DONE]");
    expect(response.text).not.toContain('"finish_reason":"');
  });
});

test.each([
  ["compatible", "maximum prompt length", { model: "grok-4" }, { fault: "overflow" }],
  ["compatible", "exceeded model token limit", { model: "kimi-k2" }, { fault: "overflow" }],
  ["compatible", "own words", {}, { error: { status: 413, body: { detail: "own words" } } }],
  ["openrouter", /"raw":.*own words/, {}, { fault: "server-error", upstream: "own words" }],
])("an error on %s says %s", async (name, words, fields, reply) => {
  const { post } = await direct(name, [reply]);
  expect((await post(fields)).text).toMatch(words);
});

test("ollama tells a model's window only once it is loaded", async () => {
  const { server } = await direct("ollama", undefined, { contextLength: 4096 });
  const ask = async (route, init?) => (await fetch(new URL(`/api/${route}`, server.url), init)).json();
  const about = { method: "POST", body: JSON.stringify({ model: "qwen3" }) };
  expect((await ask("show", about)).model_info["qwen3.context_length"]).toBe(262_144);
  expect(await ask("ps")).toEqual({ models: [] });
  await ask("generate", about);
  expect(await ask("ps")).toMatchObject({ models: [{ name: "qwen3:latest", context_length: 4096 }] });
  expect(server.nativeRequests).toHaveLength(4);
});

describe("bedrock", () => {
  function payloadsOf(bytes) {
    if (bytes.length === 0) return [];
    const end = bytes.readUInt32BE(0) - 4;
    expect(bytes.readUInt32BE(end)).toBe(crc32(bytes.subarray(0, end)));
    return [JSON.parse(bytes.subarray(12 + bytes.readUInt32BE(4), end)), ...payloadsOf(bytes.subarray(end + 4))];
  }

  test("takes its signed reasoning back, and caches up to a cache point", async () => {
    const { server, post } = await direct("bedrock", [{ reasoning: "Hm.", calls: CALLS.slice(1) }, { text: "Done." }]);
    const system = [{ text: "word ".repeat(4000) }, cachePoint];
    const first = payloadsOf((await post({ system, toolConfig })).bytes);
    const { signature } = first.find(({ delta }) => delta?.reasoningContent).delta.reasoningContent;
    const thought = { reasoningContent: { reasoningText: { text: "", signature } } };
    const second = payloadsOf((await post({ system, ...conversed([thought, toolUse]) })).bytes);
    expect(server.requests[1]).toMatchObject({ step: 1, tools: ["look"], latest: "saw" });
    expect(second.at(-1).usage.cacheReadInputTokens).toBe(first.at(-1).usage.cacheWriteInputTokens);
    expect(second.at(-1).usage.cacheReadInputTokens).toBeGreaterThan(0);
  });

  test("checks a SigV4 signature", () => {
    // Signed by aws4fetch.
    const authorization = `AWS4-HMAC-SHA256 Credential=${AWS_KEYS.accessKeyId}/20260101/us-east-1/bedrock/aws4_request, SignedHeaders=host;x-amz-date, Signature=f339d839fac26e96375dac959150f8fc3517d6b5a4256d998a6c76154039163f`;
    const headers = { host: "127.0.0.1:1", "x-amz-date": "20260101T000000Z", authorization };
    expect(isSigned(headers, converse("m-v1:0"), "{}")).toBe(true);
    expect(isSigned(headers, converse("m-v1:0"), "{ }")).toBe(false);
  });
});
