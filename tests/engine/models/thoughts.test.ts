// What a model thinks, and says between calls, is asked for, shown and kept, and is never its answer.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withThinkTags } from "../../../src/engine/models/wires/think-tags.ts";
import { held } from "../../support/wait.ts";
import { calling, inTurn, names, reading } from "../../support/wired.ts";
import { containing, open, thinking, twoReads } from "./support.ts";

type Options = Parameters<typeof open>[0];

test.each<Options>([
  { wire: "anthropic" },
  { wire: "anthropic", model: "anthropic/claude-haiku-4-5", settings: { effort: "high" } },
  { wire: "openai" },
  { wire: "google" },
  { wire: "openrouter" },
  { wire: "ollama" },
  { server: { reasoningAs: "tags" } },
  { server: { reasoningAs: "parts" } },
])("%j: thoughts stream as reasoning, and the answer as text", async (options) => {
  const { finish, texts } = await open({ ...options, scripts: { helper: twoReads } });

  expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
  expect(texts("reasoning_delta").join("").replaceAll("\n", "")).toBe("Let me think.".repeat(3));
  expect(texts("text_delta").join("")).toBe("done");
});

test.each([
  ["Hmm.\n</think>\n\nThe answer.", "The answer."],
  ["<thinking>Hmm.</thinking>The answer.", "The answer."],
  ["<think>\n\n</think>\n\nIt ends with </think>.", "It ends with </think>."],
  ["Qwen opens with <think>\nand closes with\n</think>\nas a rule.", undefined],
  ["It looks so:\n```\nHmm.\n</think>\n```", undefined],
  ["The tag `</think>` closes it.", undefined],
])("the answer in %j", async (text, answer = text) => {
  const { finish } = await open({ scripts: { helper: [{ text }] } });

  expect((await finish("helper")).result).toBe(answer);
});

test("however a stream is cut, its deltas are the thought and the answer, in whole characters", async () => {
  const words = fc.array(fc.constantFrom("a", " ", "\n", "<", "</", "<th", "</thin", "é", "😀"), { maxLength: 12 });
  const prose = words.map((each) => each.join(""));
  const form = fc.constantFrom("plain", "think", "thinking", "unclosed");
  const property = fc.asyncProperty(form, prose, prose, fc.array(fc.nat(70)), async (tag, thought, answer, cuts) => {
    const forms: Record<string, string> = { plain: answer, unclosed: `<think>${thought}` };
    const text = forms[tag] ?? `\n<${tag}>${thought}</${tag}>\n\n${answer}`;
    const ends = [...cuts, Number.POSITIVE_INFINITY].toSorted((a, b) => a - b);
    const shown = { text: "", reasoning: "", call: "" };
    const { parts } = await withThinkTags(async ({ onDelta }) => {
      for (const [index, end] of ends.entries()) onDelta("text", [...text].slice(ends[index - 1], end).join(""));
      return { parts: [{ type: "text", text }], finish: "stop" };
    })({
      onDelta(kind: keyof typeof shown, delta: string) {
        expect(delta).not.toMatch(/\p{Surrogate}/u);
        shown[kind] += delta;
      },
    } as never);

    const kept = (type: string) =>
      parts.map((part) => (part.type === type && "text" in part ? part.text : "")).join("");
    expect(shown.reasoning.trim()).toBe(tag === "plain" ? "" : thought.trim());
    expect(shown.text).toBe(tag === "unclosed" ? "" : answer.trimStart());
    expect([kept("reasoning"), kept("text").trim()]).toEqual([shown.reasoning.trim(), shown.text.trim()]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

describe.each(["anthropic", "openai", "bedrock"] as const)("on %s, a note between calls", (wire) => {
  test("is narrated, and is the partial result of an agent that is stopped", async () => {
    const next = held({ text: "never heard" });
    const { session, launch, texts } = await open({
      wire,
      scripts: { helper: [thinking({ note: "The fault is in a.txt.", calls: [reading("a.txt")] }), next] },
    });
    const { ref, result } = await launch("helper");
    await next.reached;
    await session.command(`/agents stop ${ref}`);

    expect(texts("replied")).toEqual(["The fault is in a.txt."]);
    expect(await result).toMatchObject({ status: "stopped", result: "The fault is in a.txt." });
  });

  test("stays out of the answer", async () => {
    const { finish, texts } = await open({ wire, scripts: { helper: [{ note: "Nearly there.", text: "42" }] } });

    expect((await finish("helper")).result).toBe("42");
    expect(texts("text_delta").join("")).toBe("42");
  });

  test("may hold the build agent's outline, which outlives compaction", async () => {
    const sections = names("Part ", 8).map((heading, index) => ({
      note: index === 0 ? "<outline>Say TIDEWAY.</outline>" : "Some musing. ".repeat(300),
      ...calling(["write_section", { path: "book.md", heading, content: "Words." }]),
    }));
    const work = inTurn(...sections, { text: "written" });
    const { server, finish, eventsOf } = await open({
      wire,
      provider: { contextWindow: 8000 },
      scripts: { helper: (request) => (request.tools.length > 0 ? work(request) : { text: "notes" }) },
    });

    expect(await finish("helper", { agent: "build" })).toMatchObject({ status: "completed" });
    expect(eventsOf("compacted")).not.toEqual([]);
    expect(server.requests.at(-1)?.told).toEqual(containing("Say TIDEWAY."));
  });
});
