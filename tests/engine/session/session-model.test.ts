// A session keeps the model that has answered it, and reads keys and providers again at each turn.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { openWorld } from "../../support/cli.ts";
import { API_KEY, startServer } from "../../support/servers/index.ts";
import { openWired } from "../../support/wired.ts";

const scripts = { main: [{ text: "from local" }] };

async function withHosted({
  server,
  home,
  write,
}: Pick<Awaited<ReturnType<typeof openWorld>>, "server" | "home" | "write">) {
  const other = await startServer("anthropic", { main: [{ text: "from hosted" }] });
  onTestFinished(() => other.close());
  const local = { baseUrl: server.url, apiKey: API_KEY };
  const anthropic = { baseUrl: other.url, apiKey: API_KEY };
  const configure = (settings: object | string) =>
    write(join(home, ".flotilla", "config.yaml"), typeof settings === "string" ? settings : stringify(settings));
  return { other, local, anthropic, configure };
}

test("a new default reaches neither an answered chat nor its reopening, but does reach a new one", async () => {
  const world = await openWorld({ scripts });
  const { other, local, anthropic, configure } = await withHosted(world);
  await world.json("@@main one");
  configure({ providers: { local, anthropic } });

  expect(await world.json("-c", "two")).toMatchObject({ text: "from local" });
  expect((await world.json("-c", "/model")).text).toContain("Model: local/big");
  expect(other.requests).toEqual([]);
  await world.json("-c", "/new");
  expect(await world.json("-c", "@@main three")).toMatchObject({ text: "from hosted" });
});

test("if its provider is gone it refuses, names --model, and goes on with that", async () => {
  const world = await openWorld({ scripts });
  const { other, anthropic, configure } = await withHosted(world);
  await world.json("@@main one");
  configure({ providers: { anthropic } });

  expect(await world.run(["-c", "-p", "two"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/local\/big.*--model/),
  });
  expect(other.requests).toEqual([]);
  expect(await world.json("-c", "--model", "anthropic/claude-sonnet-5-5", "two")).toMatchObject({
    text: "from hosted",
  });
});

test("an open chat refuses too, and /model is its way out", async () => {
  const world = await openWired({ scripts });
  const { anthropic, configure } = await withHosted(world);
  await world.session.send("@@main one");
  configure({ providers: { anthropic } });

  await expect(world.session.send("two")).rejects.toThrow(/no longer configured/);
  await world.session.command("/model anthropic/claude-sonnet-5-5");
  expect(await world.session.send("two")).toMatchObject({ text: "from hosted" });
});

test("a corrected key works at the next turn", async () => {
  const world = await openWired({ scripts, provider: { apiKey: "mistyped-key" } });
  const { local, configure } = await withHosted(world);
  expect(await world.session.send("@@main one")).toMatchObject({
    status: "failed",
    reason: expect.stringMatching(/key/),
  });
  world.server.violations.length = 0;
  configure({ model: "local/big", providers: { local } });

  expect(await world.session.send("again")).toMatchObject({ text: "from local" });
});

test("a newly chosen model reaches an open chat that no model has answered", async () => {
  const world = await openWired({ scripts: { main: [{ fault: "unknown-model" }] } });
  const { local, anthropic, configure } = await withHosted(world);
  await world.session.send("@@main one");
  configure({ model: "anthropic/claude-sonnet-5-5", providers: { local, anthropic } });

  expect(await world.session.send("again")).toMatchObject({ text: "from hosted" });
});

test.each(["model: [", "model: nowhere/x"])(
  "settings that are broken meanwhile warn once, and change nothing: %s",
  async (text) => {
    const world = await openWired({ scripts: { main: [{ fault: "unknown-model" }] } });
    (await withHosted(world)).configure(text);
    await world.session.send("@@main one");
    await world.session.send("two");

    expect(world.server.requests).toHaveLength(2);
    expect(world.eventsOf("warning")).toMatchObject([{ text: expect.stringContaining("stay as they were") }]);
  },
);

test("a provider that has been removed takes no new work", async () => {
  const world = await openWired({ scripts });
  const { local, anthropic, configure } = await withHosted(world);
  const delegation = { task: "@@main go", model: "anthropic/claude-sonnet-5-5" };
  configure({ model: "local/big", providers: { local, anthropic } });
  await (await world.session.delegate(delegation)).result;
  configure({ model: "local/big", providers: { local } });

  await expect(world.session.delegate(delegation)).rejects.toThrow(/not configured/);
});
