// Sessions as a server has them: private ones, and lines that outlast an owner.

import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { reviewTrust, SessionHub } from "../../../src/engine/index.ts";
import { mainOf, mirror, requestOf } from "../../../src/protocol/index.ts";
import { listing, localServer } from "../../cli/local-servers.ts";
import { openWorld } from "../../support/cli.ts";
import { count } from "../../support/library.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { calling, delegating, reading } from "../../support/wired.ts";

async function openHub(options: Parameters<typeof openWorld>[0]) {
  const world = await openWorld(options);
  const hub = new SessionHub({ home: join(world.home, ".flotilla"), env: world.env });
  onTestFinished(() => hub.close());
  async function follow(id: string) {
    const line = hub.follow(id);
    onTestFinished(() => line.close());
    const view = await mirror(line, { attended: true, transcripts: true }, () => {});
    const send = async (text: string) =>
      (await line.request({ type: "input", text })).text ?? line.request({ type: "settle" });
    return { line, view, send };
  }
  return { ...world, hub, follow };
}

test("a command that is sent again with its key runs once, meanwhile and after a restart", async () => {
  const { hub, follow, home, env } = await openHub({ scripts: { main: () => ({ text: "ok" }), w: never } });
  const id = await hub.create({});
  const { line, view } = await follow(id);
  const command = { type: "input", text: "/bg: @@w work", key: "one" } as const;
  await Promise.all([line.request(command), line.request(command)]);
  await hub.close();
  const next = new SessionHub({ home: join(home, ".flotilla"), env });
  onTestFinished(() => next.close());
  expect((await requestOf(next, id, command)).text).toContain("not carried out again");
  const list = { type: "input", text: "/bg list", key: "two" } as const;
  for (const _ of [1, 2]) expect((await requestOf(next, id, list)).text).toMatch(/^a1 [^\n]*$/);
  expect(view.state.subagentIds).toHaveLength(1);
});

test("trust takes hold in an open session, gives a private one no shell, and may name settings that fail", async () => {
  const { hub, follow, home, env, write, from } = await openHub({ scripts: { main: () => ({ text: "ok" }) } });
  const id = await hub.create({});
  const { cwd } = hub.find(id);
  const { send } = await follow(id);
  function trust(settings: string) {
    write(join(cwd, ".flotilla/config.yaml"), settings);
    reviewTrust({ home: join(home, ".flotilla"), cwd, env }).trust();
  }
  await send("one");
  trust("subagents: { maxSteps: 555 }");
  await send("two");
  expect(from("main").at(-1).tools).not.toContain("run_command");
  expect(await send("/agents config")).toContain("555");
  trust("subagents: { maxSteps: 777 }\nmodel: nowhere/x");
  await send("three");
  expect(from("main")).toHaveLength(3);
});

test("/fork that is sent twice with a key makes one copy", async () => {
  const { hub, follow } = await openHub({ scripts: { main: () => ({ text: "ok" }) } });
  const id = await hub.create({});
  const { send, line } = await follow(id);
  await send("one");
  for (const _ of [1, 2]) await line.request({ type: "input", text: "/fork", key: "same" });
  expect(hub.list()).toHaveLength(2);
});

test("a closed session whose provider has gone takes /model, and nothing else", async () => {
  const { hub, follow, home, env, read, write } = await openHub({ scripts: { main: () => ({ text: "ok" }) } });
  const id = await hub.create({});
  await (await follow(id)).send("one");
  await hub.close();
  const settings = join(home, ".flotilla/config.yaml");
  write(settings, read(settings).replaceAll("local", "other"));
  const next = new SessionHub({ home: join(home, ".flotilla"), env });
  onTestFinished(() => next.close());
  const send = (text: string) => requestOf(next, id, { type: "input", text });
  await expect(send("two")).rejects.toThrow("/model provider/id");
  expect((await send("/model other/big")).text).toContain("Model: other/big");
});

test("a model that is chosen in a chat keeps the context that its server reports", async () => {
  const box = await localServer(listing({ id: "mid", max_model_len: 40_000 }));
  const { hub, follow, home, read } = await openHub({ settings: { providers: { box: { baseUrl: box.url } } } });
  const { send } = await follow(await hub.create({}));
  // A busy machine can make any server miss the deadline.
  await expect.poll(() => send("/model box/mid")).toContain("40,000 tokens");
  expect(read(join(home, ".flotilla/config.yaml"))).toContain("contextWindow: 40000 # the server reported");
});

test("a private session has no shell and no outside file, in any mode and at any depth, until it is given a computer", async () => {
  let tries = calling();
  const script = ({ latest }) => (/go$|do your part$/.test(latest) ? tries : { text: "done" });
  const main = (request) =>
    request.latest.endsWith("delegate") ? calling(delegating("w", { background: false })) : script(request);
  const { hub, follow, cwd, server } = await openHub({
    scripts: { main, w: script },
    settings: { permissions: { mode: "all" } },
    files: { "secret.txt": "hunter2" },
  });
  tries = calling(
    reading(join(cwd, "secret.txt")),
    ["create_file", { path: "../x", content: "" }],
    ["run_command", { command: "echo $((6*7))" }],
    ["create_file", { path: "doc.md", content: "mine" }],
  );
  const { send, line, view } = await follow(await hub.create({}));
  await send("delegate");
  const heard = server.requests.findLast(({ name }) => name === "w").latest;
  expect([count(heard, "no computer attached"), heard]).toEqual([
    2,
    expect.stringMatching(/no tool called "run_command"[\s\S]*Created doc.md/),
  ]);
  await expect(send("/bg ls")).rejects.toThrow("no computer");
  expect(view.overview?.maxConcurrent).toBe(2);

  await expect(line.request({ type: "computer", folder: "relative" })).rejects.toThrow("whole path");
  await line.request({ type: "computer", folder: cwd });
  await send("go");
  expect(server.requests.at(-1).latest).toMatch(/hunter2[\s\S]*42/);
  expect([view.state.cwd, view.overview?.maxConcurrent]).toEqual([cwd, 5]);

  await line.request({ type: "computer", folder: null });
  await send("go");
  expect(server.requests.at(-1).tools).not.toContain("run_command");
});

test("watching opens nothing, and follows the session into another process and out again", async () => {
  const second = held({ text: "SECOND" });
  const { hub, follow, json, start } = await openHub({
    scripts: { main: [{ text: "FIRST" }, second, { text: "THIRD" }] },
  });
  const { view, line } = await follow((await json("one")).sessionId);
  const result = () => mainOf(view.state).runs.at(-1)?.result;
  expect([view.isClosed, result()]).toEqual([true, "FIRST"]);

  const run = start(["-c", "-p", "two"]);
  await eventually(() => !view.isClosed && hub.list()[0].isWorking && hub.list()[0].isLive);
  second.release();
  expect((await run.exited).code).toBe(0);
  await eventually(() => view.isClosed && result() === "SECOND");

  for (const _ of [1, 2]) await line.request({ type: "message", text: "three", key: "same" });
  await line.request({ type: "settle" });
  expect([result(), mainOf(view.state).runs.length]).toEqual(["THIRD", 3]);
});

test("a private session that was never used is cleared away after a week, and a used one is not", async () => {
  const { hub, follow, home, env } = await openHub({ scripts: { main: [{ text: "ok" }] } });
  const [unused, used] = [await hub.create({}), await hub.create({})];
  await (await follow(used)).send("hello");
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 8 * 24 * 3_600_000);
  const next = new SessionHub({ home: join(home, ".flotilla"), env });
  later.mockRestore();
  expect(() => next.find(unused)).toThrow("No session");
  expect(next.find(used).title).toBe("hello");
});
