// A program's own AI SDK model, and how Flotilla's own requests compare with those of the vendors' packages.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { openSession } from "flotilla-agents";
import { describe, expect, onTestFinished, test } from "vitest";
import { MODELS } from "../../support/cli.ts";
import { scratchFolders } from "../../support/library.ts";
import { API_KEY, type Scripts, startServer } from "../../support/servers/index.ts";
import { billed, calling, delegating, inTurn, names, reading } from "../../support/wired.ts";
import { containing, files, open, thinking, twoReads } from "./support.ts";

const PACKAGES = { anthropic: createAnthropic, openai: createOpenAI, google: createGoogleGenerativeAI };
type Vendor = keyof typeof PACKAGES;

async function openOwn(wire: Vendor, scripts: Scripts) {
  const server = await startServer(wire, scripts);
  const model = PACKAGES[wire]({ baseURL: server.url, apiKey: API_KEY })(MODELS[wire].replace(/.*\//, ""));
  const { home, cwd, env } = scratchFolders(files);
  const session = await openSession({ home, cwd, env, model, settings: { effort: "high" } });
  onTestFinished(async () => {
    await session.close();
    await server.close();
    expect(server.violations).toEqual([]);
  });
  return { server, session };
}

/** The path of every value, with the indexes left out. What a tool's schema or arguments hold is not looked at. */
function shapeOf(value: unknown, path = ""): string[] {
  if (typeof value !== "object" || !value || /(schema|parameters|args|response|\]\.input)$/i.test(path)) return [path];
  const step = (key: string) => (Array.isArray(value) ? `${path}[]` : `${path}.${key}`);
  return [...new Set(Object.entries(value).flatMap(([key, each]) => shapeOf(each, step(key))))];
}

/** The packages use the other of two forms that each service takes. */
const ONLY_OURS: Record<Vendor, string[]> = {
  anthropic: [],
  openai: [".instructions"],
  google: [".tools[].functionDeclarations[].parametersJsonSchema"],
};

describe.each(Object.keys(PACKAGES) as Vendor[])("a model of @ai-sdk/%s", (wire) => {
  test("leads a fleet that thinks and calls tools", async () => {
    const { session, server } = await openOwn(wire, {
      main: [thinking(calling(...names("helper", 2).map((name) => delegating(name)))), { text: "Noted." }],
      helper: [thinking({ note: "Reading.", calls: [reading("a.txt"), ["list_dir", {}]] }), ...twoReads.slice(1)],
    });
    const result = await session.send("@@main go");

    expect(result).toMatchObject({ status: "completed", text: "Noted.", usage: billed(server.requests) });
    expect(result.agents).toMatchObject(Array(2).fill({ status: "completed", result: "done" }));
    expect(result.usage.costUsd).toBeGreaterThan(0);
  });

  test("has its failures told apart, and the next turn goes on", async () => {
    const refusal = "That is against the rules.";
    const main = inTurn({ fault: "bad-key" }, { fault: "no-credit" }, { refusal }, { fault: "cut" }, { text: "done" });
    const { session } = await openOwn(wire, { main });

    for (const [turn, cause] of ["key was refused", "no credit", "refused to answer"].entries())
      expect(await session.send(`turn ${turn}`)).toMatchObject({ status: "failed", reason: containing(cause) });
    expect(await session.send("again")).toMatchObject({ status: "completed", text: "done" });
  });

  test("sends every field that Flotilla's own wire does", async () => {
    const first = thinking({ note: "Reading.", text: "Both.", calls: [reading("a.txt"), reading("none.txt")] });
    const scripts = { helper: [first, ...twoReads.slice(1)] };
    const worlds = [await open({ wire, scripts, settings: { effort: "high" } }), await openOwn(wire, scripts)];
    for (const { session } of worlds) await (await session.delegate({ task: "@@helper go", maxSteps: 2 })).result;
    const [ours = [], theirs = []] = worlds.map(({ server }) => shapeOf(server.requests[2]?.body));

    expect(ours.filter((path) => !theirs.includes(path))).toEqual(ONLY_OURS[wire]);
  });
});
