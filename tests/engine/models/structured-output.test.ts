// A schema goes to the provider as it is written or not at all, and a refusal costs a map one request.

import { expect, test } from "vitest";
import type { ModelRequest } from "../../support/servers/index.ts";
import { inTurn, names } from "../../support/wired.ts";
import { containing, open, refusing } from "./support.ts";

type Options = Parameters<typeof open>[0];

const OPEN = { type: "object", properties: { label: { type: "string" } }, required: ["label"] };
const CLOSED = { ...OPEN, additionalProperties: false };
const OPTIONAL = { ...CLOSED, required: [] };
const BOUNDED = { ...CLOSED, properties: { label: { type: "string", maxLength: 9 } } };
const ANSWER = { text: '{"label":"bug"}' };
const scripts = { label: [ANSWER] };

/** What the request holds as a schema, outside the text of its prompt. */
function formatIn({ body }: ModelRequest) {
  let format: object | undefined;
  JSON.stringify(body, (_, value) => {
    const schema = value?.schema ?? value?.responseJsonSchema;
    if (schema) format = { schema, strict: value.strict };
    return value;
  });
  return format;
}

async function mapping(options: Options) {
  const world = await open({ scripts, ...options });
  async function map(outputSchema: Record<string, unknown>, count = 1, agent = "answer") {
    const before = world.server.requests.length;
    const items = names("ticket", count);
    const { result } = await world.session.map({ task: "@@label {{item}}", items, agent, outputSchema });
    return { report: await result, requests: world.server.requests.slice(before) };
  }
  return { ...world, map };
}

const asIs = (strict?: boolean) => (schema: object) => ({ schema, strict });
const [strict, loose, plain] = [asIs(true), asIs(false), () => undefined];

test.each<[Options, ...((schema: object) => object | undefined)[]]>([
  [{ wire: "compatible" }, strict, loose, loose, loose],
  [{ wire: "openai" }, strict, loose, loose, loose],
  [{ wire: "google" }, asIs(), asIs(), asIs(), asIs()],
  [{ wire: "anthropic" }, asIs(), asIs(), plain, plain],
  [{ wire: "openrouter" }, strict, loose, plain, plain],
  [{ wire: "bedrock", model: "bedrock/us.anthropic.claude-opus-4-6-v1" }, asIs(), asIs(), plain, plain],
  [{ wire: "azure" }, strict],
  [{ wire: "vertex" }, asIs()],
  [{ wire: "ollama" }, strict],
  [{ wire: "anthropic", model: "anthropic/claude-sonnet-4-0" }, plain],
])("%j gets a schema unchanged, or only in the prompt", async (options, ...expected) => {
  const { map, server } = await mapping(options);
  for (const [index, formatOf] of expected.entries()) {
    const schema = [CLOSED, OPTIONAL, OPEN, BOUNDED][index] ?? {};
    const { report, requests } = await map({ $schema: "https://json-schema.org/draft/2020-12/schema", ...schema });
    expect(report.completed).toBe(1);
    expect(requests.map(formatIn)).toEqual([formatOf(schema)]);
    expect(requests[0]?.told).toContain(JSON.stringify(schema).slice(1));
  }
  expect(server.declined).toEqual([]);
});

test.each<Options>([
  { wire: "anthropic", server: { lacksStructuredOutput: true } },
  { wire: "openai", server: { lacksStructuredOutput: true } },
  { wire: "google", server: { lacksStructuredOutput: true } },
  { server: { vendor: "deepseek" } },
])("%j refuses one request of two maps", async (options) => {
  const { map, server, warnings } = await mapping(options);
  for (const schema of [CLOSED, OPTIONAL]) expect((await map(schema, 4)).report.completed).toBe(4);
  expect(server.declined).toHaveLength(1);
  expect(warnings()).toEqual([containing("has no structured output")]);
});

test.each<[Options["wire"], Record<string, unknown>, string]>([
  ["compatible", { type: "array" }, "Invalid schema for response_format"],
  ["google", { type: "array", maxItems: 5000 }, "Request contains an invalid argument"],
])("a schema that %s refuses costs one request, and other schemas nothing", async (wire, schema, words) => {
  const label = ({ told }: ModelRequest) => (told.includes("array") ? { text: "[]" } : ANSWER);
  const { map, server, warnings } = await mapping({ wire, scripts: { label } });
  expect((await map(schema, 4)).report.completed).toBe(4);
  expect((await map(CLOSED)).requests.map(formatIn)).toMatchObject([{ schema: CLOSED }]);
  expect(server.declined).toHaveLength(1);
  expect(warnings()).toEqual([containing(words)]);
});

test("answers are still checked, and a bad item is not blamed on a schema that has worked", async () => {
  const label = inTurn({ text: "{}" }, ANSWER, refusing("Something else"), ANSWER);
  const { map, warnings } = await mapping({ scripts: { label } });
  const corrected = await map(CLOSED);
  expect(corrected.requests[1]?.latest).toContain("does not fit the schema");
  const { report, requests } = await map(CLOSED, 2);
  expect(report.completed).toBe(1);
  expect([...corrected.requests, ...requests].map(formatIn)).toEqual(Array(4).fill(strict(CLOSED)));
  expect(warnings()).toEqual([]);
});

test("neither an agent with tools nor a compaction is held to the schema", async () => {
  const label = inTurn(ANSWER, { text: "{}" }, { fault: "overflow" }, { text: "My notes." }, ANSWER);
  const { map } = await mapping({ scripts: { label } });
  expect((await map(CLOSED, 1, "explore")).requests.map(formatIn)).toEqual([undefined]);
  const { requests } = await map(CLOSED);
  expect(requests[2]?.told).toContain("<transcript>");
  expect(requests.map(formatIn)).toEqual([strict(CLOSED), strict(CLOSED), undefined, strict(CLOSED)]);
});
