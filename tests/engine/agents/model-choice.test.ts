// Which model an agent runs on, judged by what the server is asked for.
import { describe, expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { API_KEY, type Scripts } from "../../support/servers/index.ts";
import { calling, delegating, inTurn, openWired } from "../../support/wired.ts";

const SIZES = ["large", "medium", "small"];
const models = { large: ["local/huge"], medium: ["local/middling"], small: ["local/tiny"] };
const reviewer = (model?: string) => [{ name: "reviewer", description: "Reviews", prompt: "Review.", model }];

const scriptsFor = (input: object = {}): Scripts => ({
  main: [calling(delegating("helper", input)), { text: "Noted." }],
  helper: [{ text: "done" }],
});

describe("a sub-agent's model", () => {
  test.each([
    ["the call's", { call: "local/called", setting: "local/set", definition: "local/defined", mode: "fast" }, "called"],
    ["else the agents setting", { setting: "local/set", definition: "local/defined", mode: "fast" }, "set"],
    ["else the definition's", { definition: "local/defined", mode: "fast" }, "defined"],
    ["else small in fast mode", { mode: "fast" }, "tiny"],
    ["else large in max mode", { mode: "max" }, "huge"],
    ["else the parent's in standard mode", { mode: "standard" }, "big"],
    ["else the parent's", {}, "big"],
    ["a size in the call, in any case", { call: "Medium", definition: "large" }, "middling"],
    ["a size in the setting", { setting: "small", definition: "large" }, "tiny"],
    ["a size in the definition", { definition: "large" }, "huge"],
  ] as [string, Record<string, string>, string][])("is %s", async (_, { call, setting, definition, mode }, id) => {
    const { session, server, eventsOf } = await openWired({
      agents: reviewer(definition),
      settings: { models, agents: { reviewer: { model: setting } } },
      scripts: scriptsFor({ agent: "reviewer", model: call }),
    });
    if (mode) await session.command(`/mode ${mode}`);
    const { agents } = await session.send("@@main go");

    expect(agents).toMatchObject([{ status: "completed", model: `local/${id}` }]);
    expect(server.from("helper").map(({ model }) => model)).toEqual([id]);
    expect(new Set(server.from("main").map(({ model }) => model))).toEqual(new Set(["big"]));
    expect(eventsOf("warning")).toEqual([]);
  });

  test("is its own parent's, not the session's, further down the tree", async () => {
    const { server, finish } = await openWired({
      settings: { subagents: { maxDepth: 2 } },
      scripts: {
        lead: [calling(delegating("helper", { background: false })), { text: "ok" }],
        helper: [{ text: "ok" }],
      },
    });
    await finish("lead", { model: "local/other" });

    expect(server.from("helper")).toMatchObject([{ model: "other" }]);
  });

  test("is the first of a size's list whose provider is configured", async () => {
    const settings = { models: { small: ["nowhere/first", "local/second", "local/third"] } };
    const { finish, eventsOf } = await openWired({ settings, scripts: scriptsFor() });

    expect(await finish("helper", { model: "small" })).toMatchObject({ status: "completed", model: "local/second" });
    expect(eventsOf("warning")).toEqual([]);
  });

  test("stays on a resume, unless the call names another", async () => {
    const { session, server, finish } = await openWired({ scripts: scriptsFor() });
    await finish("helper", { model: "local/first" });
    for (const model of [undefined, "local/second"])
      await (await session.delegate({ resume: "a1", task: "More", model })).result;

    expect(server.requests.map(({ model }) => model)).toEqual(["first", "first", "second"]);
  });
});

describe("a model that is not configured", () => {
  test.each([
    ["a size, in the background", { model: "small" }, "small"],
    ["a size, in the foreground", { model: "small", background: false }, "small"],
    ["a definition's model", { agent: "reviewer" }, "nowhere/fancy"],
  ])("falls back to the session's, with a warning to the user and the parent: %s", async (_, input, missing) => {
    const { session, server, eventsOf } = await openWired({
      agents: reviewer("nowhere/fancy"),
      scripts: scriptsFor(input),
    });
    const { agents } = await session.send("@@main go");

    const warning = new RegExp(`${missing}.*local/big`);
    expect(agents).toMatchObject([{ status: "completed", model: "local/big" }]);
    expect(eventsOf("warning").map(({ text }) => text)).toEqual([expect.stringMatching(warning)]);
    expect(server.from("main")[1]?.latest).toMatch(warning);
  });

  test("is warned of on stderr when headless", async () => {
    const { run } = await openWorld({ scripts: scriptsFor({ model: "large" }) });

    expect(await run(["-p", "@@main go"])).toMatchObject({ code: 0, stderr: expect.stringMatching(/warning.*large/) });
  });

  test.each(["nowhere/fancy", "sonnet", "local/"])("is refused when the call names it: %s", async (model) => {
    const { session, server } = await openWired({ scripts: scriptsFor({ model }) });

    expect(await session.send("@@main go")).toMatchObject({ status: "completed", agents: [] });
    expect(server.from("main")[1]?.latest).toMatch(new RegExp(`${model} is not configured.*local`));
  });

  test("exits 2 when --model names it, with no request", async () => {
    const { run, server } = await openWorld();

    const { code, stderr } = await run(["--model", "nowhere/fancy", "-p", "@@main go"]);
    expect({ code, requests: server.requests }).toEqual({ code: 2, requests: [] });
    expect(stderr).toContain("nowhere/fancy is not configured");
  });
});

describe("the session's model", () => {
  test("follows /model from the next request, sub-agents included, and a refused name changes nothing", async () => {
    const { session, server, finish } = await openWired({
      scripts: { main: [{ text: "ok" }], helper: [{ text: "ok" }] },
    });
    await session.send("@@main one");
    expect(await session.command("/model local/other")).toContain("local/other");
    await expect(session.command("/model nowhere/fancy")).rejects.toThrow(/not configured/);
    await session.send("two");
    await finish("helper");

    expect(server.requests.map(({ model }) => model)).toEqual(["big", "other", "other"]);
  });

  test("comes from --model over the settings, and stays with the session", async () => {
    const { json, server } = await openWorld({ scripts: { main: [{ text: "ok" }] } });
    await json("--model", "local/other", "@@main one");
    await json("-c", "two");
    await json("@@main another session");

    expect(server.requests.map(({ model }) => model)).toEqual(["other", "other", "big"]);
  });

  test("is taken up by a sub-agent that failed on the one before, when it is resumed", async () => {
    const helper = inTurn({ fault: "no-credit" }, { text: "done" });
    const { session, finish } = await openWired({ scripts: { helper, main: [{ text: "ok" }], "": [{ text: "ok" }] } });
    await finish("helper");
    await session.command("/model local/other");
    await session.command("/agents resume a1");

    expect((await session.settle()).agents).toMatchObject([{ status: "completed", model: "local/other" }]);
  });
});

describe.each([
  ["anthropic", "ANTHROPIC_API_KEY"],
  ["openai", "OPENAI_API_KEY"],
  ["google", "GEMINI_API_KEY"],
  ["openrouter", "OPENROUTER_API_KEY"],
] as const)("the built-in provider %s", (wire, variable) => {
  // The settings hold nothing but the mock server's address.
  const keyOnly = { wire, env: { [variable]: API_KEY }, provider: { apiKey: undefined } };

  test(`needs only ${variable} for a default model and three sizes, each with a price`, async () => {
    const { session, eventsOf } = await openWired({
      ...keyOnly,
      settings: { model: undefined, effort: "low" },
      scripts: {
        main: [calling(...SIZES.map((model) => delegating("helper", { model }))), { text: "Noted." }],
        helper: [{ text: "done" }],
      },
    });
    const { status, agents } = await session.send("@@main go");

    const priced = {
      status: "completed",
      model: expect.stringMatching(`^${wire}/`),
      usage: { costUsd: expect.any(Number) },
    };
    expect(status).toBe("completed");
    expect(agents).toMatchObject([priced, priced, priced]);
    expect(new Set(agents.map(({ model }) => model)).size).toBe(3);
    expect(eventsOf("warning")).toEqual([]);
  });

  test("gives way to sizes in the settings", async () => {
    const settings = { models: { small: [`${wire}/chosen`] } };
    const { finish } = await openWired({ ...keyOnly, settings, scripts: scriptsFor() });

    expect(await finish("helper", { model: "small" })).toMatchObject({ status: "completed", model: `${wire}/chosen` });
  });

  test("lends no size to a session on another provider", async () => {
    const unused = (await openWorld({ wire })).server;
    const { finish } = await openWired({
      env: keyOnly.env,
      settings: { providers: { [wire]: { baseUrl: unused.url } } },
      scripts: scriptsFor(),
    });

    expect(await finish("helper", { model: "small" })).toMatchObject({ status: "completed", model: "local/big" });
    expect(unused.requests).toEqual([]);
  });
});
