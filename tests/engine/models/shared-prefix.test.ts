// The items of a map pay once for what they have in common.

import { expect, test } from "vitest";
import { names } from "../../support/wired.ts";
import { containing, open, refusing, twoReads } from "./support.ts";

const RUBRIC = `@@grade ${"Judge it by this rule. ".repeat(400)}`;
const RUBRIC_TOKENS = RUBRIC.length / 4;
const task = `${RUBRIC}\nThe file: src/{{item}}`;
const items = names(`${"unique ".repeat(300)}ticket`, 3);
const scripts = { grade: [{ text: "good" }] };

test.each(["anthropic", "bedrock", "openai"] as const)(
  "on %s each map writes its rubric to the cache once, and no answer writes its own text",
  async (wire) => {
    // Only on Claude do siblings wait for the first to write.
    const subagents = { maxConcurrent: wire === "openai" ? 1 : 8 };
    const { session, server } = await open({ wire, scripts, settings: { subagents } });
    for (const each of [task, `Again. ${task}`]) {
      await (await session.map({ task: each, items, agent: "answer" })).result;
      const usage = server.requests.splice(0).map((request) => request.usage);
      const [first = 0, ...others] = usage.map(({ cacheWrite }) => cacheWrite);
      expect(first / RUBRIC_TOKENS).toBeCloseTo(1, 0.7);
      expect(others).toEqual([0, 0]);
      expect(usage.map(({ cacheRead }) => cacheRead)).toEqual([0, first, first]);
    }
  },
);

test("OpenRouter gets the same marks, and the cut falls between lines", async () => {
  const { session, server } = await open({ wire: "openrouter", scripts });
  await (await session.map({ task, items: ["a.ts"], agent: "answer" })).result;
  expect(server.requests[0]?.body.messages).toContainEqual({
    role: "user",
    content: [
      { type: "text", text: `${RUBRIC}\n`, cache_control: { type: "ephemeral" } },
      { type: "text", text: "The file: src/a.ts" },
    ],
  });
});

test("an item's own paths come after the rubric, and its later steps read its earlier ones", async () => {
  const { session, server } = await open({ wire: "anthropic", scripts: { grade: twoReads } });
  const { result } = await session.map({ task, items: ["a.ts", "b.ts"], paths: ["src/{{item}}"] });
  expect(await result).toMatchObject({ completed: 2 });
  const [first, ...later] = server.requests;
  expect(first?.told).toMatch(/^@@grade.*The file: src\/(\w\.ts).*You may write only to: src\/\1/s);
  for (const { usage } of later) expect(usage.cacheWrite).toBeLessThan(RUBRIC_TOKENS / 4);
});

test("an item that is blank leaves no blank block", async () => {
  const { session } = await open({ wire: "anthropic", scripts });
  const { result } = await session.map({ task: `${RUBRIC}{{text}}`, items: [{ id: 1, text: " " }], agent: "answer" });
  expect(await result).toMatchObject({ completed: 1 });
});

test("a server that refuses OpenAI's breakpoints gets none after that", async () => {
  const grade = ({ body }: { body: object }) =>
    "prompt_cache_options" in body ? refusing("Unknown parameter: 'prompt_cache_options'.") : { text: "good" };
  const { session, server, warnings } = await open({ wire: "openai", scripts: { grade } });
  expect(await (await session.map({ task, items, agent: "answer" })).result).toMatchObject({ completed: 3 });
  expect(JSON.stringify(server.requests.at(-1)?.body)).not.toContain("prompt_cache_breakpoint");
  expect(warnings()).toEqual([containing("no cache breakpoints")]);
});
