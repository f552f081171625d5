// Bedrock, Vertex and Azure. Each is given a made-up key, so that no cloud's library looks for a sign-in.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { billed, calling, delegating, inTurn, names, reading } from "../../support/wired.ts";
import { containing, files, open, thinking, twoReads } from "./support.ts";

const CLOUDS = [
  { wire: "bedrock", model: "bedrock/us.anthropic.claude-sonnet-5-5" },
  { wire: "bedrock", model: "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", settings: { effort: "high" } },
  { wire: "bedrock", model: "bedrock/openai.gpt-oss-120b-1:0" },
  { wire: "vertex", model: "vertex/gemini-3.8-flash" },
  { wire: "vertex", model: "vertex/claude-sonnet-5-5", provider: { project: "my-project" } },
  { wire: "azure", model: "azure/team-main" },
] as const;

describe.each(CLOUDS)("$model", (cloud) => {
  test("leads a fleet that thinks and calls tools, and is billed as the server counts", async () => {
    const { session, server, texts, warnings } = await open({
      ...cloud,
      scripts: {
        main: [thinking(calling(...names("helper", 3).map((name) => delegating(name)))), { text: "Noted." }],
        helper: [thinking(calling(reading("a.txt"), reading("none.txt"), ["list_dir", {}])), ...twoReads.slice(1)],
      },
    });
    const result = await session.send("@@main go");

    expect(result).toMatchObject({ status: "completed", text: "Noted.", usage: billed(server.requests) });
    expect(result.agents).toMatchObject(Array(3).fill({ status: "completed", result: "done", model: cloud.model }));
    expect(server.from("helper1")[2]?.told).toMatch(/alpha.*Error.*beta/s);
    expect(texts("reasoning_delta").join("")).toContain("Let me think.");
    expect([...warnings(), ...server.declined]).toEqual([]);
  });

  test("reports at the step limit, even with a call in the report, and can be resumed", async () => {
    const report = thinking({ text: "so far", calls: [["delete_file", { path: "a.txt" }]] });
    const { session, finish } = await open({
      ...cloud,
      scripts: { helper: [thinking(calling(reading("a.txt"))), report, { text: "the rest" }] },
    });

    expect(await finish("helper", { maxSteps: 1 })).toMatchObject({
      status: "incomplete",
      result: "so far",
      files: [],
    });
    const resumed = await session.delegate({ resume: "a1", task: "Go on" });
    expect(await resumed.result).toMatchObject({ status: "completed", result: "the rest" });
  });

  test.each([
    ["bad-key", /key was refused/],
    ["no-credit", /no credit or quota/],
    ["unknown-model", /model was not found/],
    ["overflow", /does not fit the context window/],
  ] as const)("%s fails after one request", async (fault, cause) => {
    const { server, finish } = await open({ ...cloud, scripts: { helper: [{ fault }] } });

    expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(cause) });
    expect(server.requests).toHaveLength(1);
  });
});

// These spend their time in back-off, so all go at once.
test("a limit, a server error or a broken stream is tried again", async () => {
  const faults = ["rate-limit", "overload", "server-error", "error-in-stream", "cut"] as const;
  const runs = CLOUDS.flatMap((cloud) =>
    faults.map(async (fault) => {
      const { finish, eventsOf } = await open({ ...cloud, scripts: { helper: inTurn({ fault }, { text: "whole" }) } });

      expect(await finish("helper"), `${cloud.model} ${fault}`).toMatchObject({ status: "completed", result: "whole" });
      expect(eventsOf("retrying")).toHaveLength(1);
    }),
  );
  await Promise.all(runs);
});

test.each([
  [{ message: "The security token included in the request is expired" }, /key was refused/],
  [
    { Message: "Authentication failed: Please make sure your API Key is valid." },
    /key was refused.*403: Authentication/,
  ],
  [{ message: "You don't have access to the model with the specified model ID." }, /may not do this.*to the model/],
])("Bedrock's 403 %j is told apart", async (body, cause) => {
  const { finish } = await open({ wire: "bedrock", scripts: { helper: [{ error: { status: 403, body } }] } });

  expect((await finish("helper")).reason).toMatch(cause);
});

test("an Azure deployment of any name is sent the effort", async () => {
  const { server, finish } = await open({ wire: "azure", settings: { effort: "high" }, scripts: { helper: twoReads } });
  await finish("helper");

  expect(server.requests[0]?.body.reasoning).toEqual({ effort: "high", summary: "auto" });
  expect(JSON.stringify(server.requests[1]?.body.input)).toEqual(containing("encrypted_content"));
});

test("the command line loads Bedrock's package on first use", async () => {
  const { json } = await openWorld({ wire: "bedrock", files, scripts: { main: twoReads } });

  expect(await json("go")).toMatchObject({ code: 0, text: "done" });
});

// Only imported: a call would look for credentials.
test.each([
  ["aws-chain", "defaultProvider"],
  ["google-token", "token"],
  ["azure-token", "token"],
])("the built %s exports %s", async (stem, name) => {
  const folder = new URL("../../../dist/chunks/", import.meta.url);
  const file = readdirSync(folder).find((each) => each.startsWith(`${stem}-`));

  expect((await import(new URL(file ?? stem, folder).href))[name]).toBeTypeOf("function");
});
