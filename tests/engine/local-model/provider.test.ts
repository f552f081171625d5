import { openSession, type SessionEvent } from "flotilla-agents";
import { expect, onTestFinished, test } from "vitest";
import { grammarSchema, withoutAbsent } from "../../../src/engine/local-model/schema.ts";
import { scratchFolders } from "../../support/library.ts";
import { eventually } from "../../support/wait.ts";
import { installFakeLlama, weights } from "./fixtures.ts";

async function open(script: object, { isInstalled = true, ...limits }: Record<string, number | boolean> = {}) {
  const { home, cwd, env, read, write } = scratchFolders({ "notes.txt": "seven ropes" });
  if (isInstalled) installFakeLlama(write, home);
  write(`${home}/models/tiny.gguf`, weights(script));
  const providers = { own: { file: "tiny.gguf", ...limits } };
  const settings = { model: "own/tiny", providers, subagents: { maxConcurrent: 8 } };
  const session = await openSession({ home, cwd, env, settings });
  onTestFinished(() => session.close());
  const events: SessionEvent[] = [];
  session.subscribe((event) => events.push(event));
  const log = () => (read(`${home}/models/tiny.gguf.log`)?.trim().split("\n") ?? []).map((line) => JSON.parse(line));
  const run = async (task: string) => (await session.delegate({ task })).result;
  return { session, events, log, run };
}

test("it loads on the first request, calls a tool without its optional arguments, and streams the answer", async () => {
  const main = [{ thought: "Look.", calls: [["read_file", { path: "notes.txt" }]] }, { text: "There are seven." }];
  const { session, events, log } = await open({ main });
  expect(log()).toEqual([]);
  const report = await session.send("How many?");
  expect(report).toMatchObject({ text: "There are seven.", usage: { outputTokens: 3, costUsd: 0 } });
  expect(events.map((event) => (event.type === "text_delta" ? event.text : "")).join("")).toBe("There are seven.");
  const [thought, call] = log().at(-1).history.at(-1).response;
  expect(thought).toMatchObject({ segmentType: "thought", text: "Look." });
  expect(call).toMatchObject({
    result: expect.stringContaining("seven ropes"),
    rawCall: [expect.stringContaining("null")],
  });
  expect(call.params).toEqual({ path: "notes.txt" });
});

test("a section that is written leaves the prompt", async () => {
  const content = "Tides rise and fall. ".repeat(100);
  const w = [{ calls: [["write_section", { path: "book.md", heading: "Tides", content }]] }, { text: "Done." }];
  const { session, log } = await open({ w });
  expect(await (await session.delegate({ agent: "build", task: "@@w" })).result).toMatchObject({ status: "completed" });
  expect(JSON.stringify(log().at(-1).history)).not.toContain(content);
});

test("a fleet shares one copy of the model, with as many requests at once as it has sequences", async () => {
  const { run, log } = await open({ w: [{ company: 3, text: "Done." }] }, { maxRequests: 3 });
  const results = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((number) => run(`@@w part ${number}`)));
  expect(results.map(({ result }) => result)).toEqual(Array(7).fill("Done."));
  const [loaded, ...requests] = log();
  expect(loaded).toEqual({ contextSize: 16_384, sequences: 3 });
  expect(Math.max(...requests.map(({ running }) => running))).toBe(3);
});

test("a stopped agent hands its sequence on", async () => {
  const { session, run, log } = await open({ slow: [{ endless: true }], w: [{ text: "Done." }] }, { maxRequests: 1 });
  const slow = run("@@slow");
  await eventually(() => log().some(({ name }) => name === "slow"));
  const next = run("@@w");
  await session.command("/agents stop a1");
  expect([(await slow).status, (await next).result]).toEqual(["stopped", "Done."]);
});

test.each([
  [
    "a request too long for the model",
    { trainContextSize: 256 },
    {},
    /request of .* does not fit the context window of 256/,
  ],
  ["a reply that fills the context", { w: [{ fills: true }] }, {}, /reply does not fit the context window/],
  ["a damaged file", { damaged: true }, {}, /could not be loaded.*file bounds.*may be damaged/],
  ["a missing package", {}, { isInstalled: false }, /not installed. Run flotilla setup/],
])("%s is reported", async (_, script, options, message) => {
  const result = await (await open(script, options)).run("@@w");
  expect(result.status).toBe("failed");
  expect(JSON.stringify(result)).toMatch(message);
});

test("only a null that stands for an optional argument is dropped, at any depth", () => {
  const row = {
    type: "object",
    properties: { id: { anyOf: [{ type: "string" }, { type: "null" }] }, note: {} },
    required: ["id"],
  };
  const schema = {
    type: "object",
    properties: { rows: { type: "array", items: { $ref: "#/$defs/row" } } },
    $defs: { row },
  };
  expect(JSON.stringify(grammarSchema(schema))).not.toMatch(/anyOf|required/);
  const input = {
    rows: [
      { id: null, note: null },
      { id: "a", note: { free: null } },
    ],
  };
  expect(withoutAbsent(input, schema)).toEqual({ rows: [{ id: null }, { id: "a", note: { free: null } }] });
});
