import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { serveHttp } from "../../support/http.ts";

const say = (text: string) => ({ text });
const delegating = {
  main: [
    { calls: [["delegate_task", { task: "@@w look", description: "Look around", background: false }]] },
    say("the answer"),
  ],
  w: [{ calls: [["list_dir", {}]] }, say("nothing here")],
};

test("the answer goes to stdout, and progress to stderr", async () => {
  const { code, stdout, stderr } = await (await openWorld({ scripts: delegating })).run(["-p", "go"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "the answer\n" });
  expect(stderr).toMatch(
    /a1 +started: Look around.*\na1 +list_dir \.\na1 +completed .*nothing here\nSub-agents: 1 completed/,
  );
});

test("--strict exits 3 until every sub-agent's latest run has completed", async () => {
  const w = ({ told }) => (told.includes("once more") ? say("done") : { refusal: "no" });
  const world = await openWorld({ scripts: { ...delegating, w } });
  expect(await world.run(["-p", "--strict", "go"])).toMatchObject({
    code: 3,
    stdout: "the answer\n",
    stderr: expect.stringContaining("not every sub-agent completed: a1 (failed)"),
  });
  expect((await world.run(["-c", "-p", "go"])).code).toBe(0);
  expect((await world.run(["-c", "-p", "--strict", "/agents resume a1 once more"])).code).toBe(0);
  expect((await world.run(["--strict", "go"])).stderr).toContain("--strict goes with -p");
});

test("the result line has the documented shape", async () => {
  const world = await openWorld({ scripts: delegating });
  const usage = { inputTokens: expect.any(Number), outputTokens: expect.any(Number), costUsd: null };
  const id = expect.stringMatching(/^[0-9a-f-]{36}$/);
  const agent = { ref: "a1", id, agent: "general-purpose", description: "Look around", model: "local/big" };
  expect((await world.json("go")).events.at(-1)).toEqual({
    ...{ type: "result", status: "completed", reason: null, sessionId: id, text: "the answer", usage },
    agents: [{ ...agent, status: "completed", reason: null, result: "nothing here", files: [], steps: 2, usage }],
    maps: [],
  });
});

test("piped input is added to the prompt, or is the prompt", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  await world.run(["-p", "explain", "this"], { stdin: "\ufeffa log line\n" });
  await world.run(["-p"], { stdin: "only piped" });
  expect(world.server.requests.map(({ told }) => told)).toEqual([
    expect.stringContaining("explain this\n\na log line"),
    expect.stringContaining("only piped"),
  ]);
});

test("the first JSON line names the session", async () => {
  const { events, sessionId } = await (await openWorld({ scripts: delegating, settings: { typo: 1 } })).json("go");
  expect(events.slice(0, 2)).toEqual([
    { type: "session", sessionId },
    { type: "warning", text: expect.stringContaining("typo") },
  ]);
});

test("piped input is never a command or a line of shell, and no word after -p is a subcommand", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  expect(await world.run(["-p"], { stdin: "/bg touch piped" })).toMatchObject({ stdout: "ok\n" });
  expect(await world.run(["-p", "/bg echo hi"], { stdin: "touch piped" })).toMatchObject({ code: 0 });
  expect(existsSync(join(world.cwd, "piped"))).toBe(false);
  expect(await world.run(["-p", "trust", "me"])).toMatchObject({ stdout: "ok\n" });
});

test("-c keeps the rules of --config, and refuses to go on without them", async () => {
  const main = ({ latest }) => (/again|hello/.test(latest) ? { calls: [["read_file", { path: "key" }]] } : say(latest));
  const files = { key: "hunter2", "strict.yaml": "permissions: { deny: [read_file(key)] }" };
  const world = await openWorld({ scripts: { main }, files });
  await world.json("hello", "--config", "strict.yaml");
  expect((await world.json("again", "-c")).text).toContain("denies");
  rmSync(join(world.cwd, "strict.yaml"));
  expect(await world.run(["-c", "-p", "again"])).toMatchObject({ code: 2, stderr: expect.stringContaining("is gone") });
});

test("-c passes over a session in which nothing happened, whatever its flags", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  const { sessionId } = await world.json("hello");
  await world.json("/help", "--permissions", "ask");
  expect((await world.json("/cost", "-c")).sessionId).toBe(sessionId);
});

test("piped input past the limit is refused without waiting for its end", async () => {
  const world = await openWorld();
  const run = world.start(["-p", "read"], { stdin: null });
  run.child.stdin.write("x".repeat(3 * 1024 * 1024));
  expect(await run.exited).toMatchObject({ code: 2, stderr: expect.stringContaining("longer than 2 MB") });
});

test("a message that cannot fit is refused, and the session stays usable", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] }, provider: { contextWindow: 8000 } });
  await world.run(["-p", "hello"]);
  expect(await world.run(["-c", "-p"], { stdin: "word ".repeat(20_000) })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("holds 8,000"),
  });
  expect(await world.run(["-c", "-p", "again"])).toMatchObject({ code: 0, stdout: "ok\n" });
});

test.each([
  [[], "-p"],
  [["-p"], "There is no prompt"],
  [["-p", "hi", "--frobnicate"], "unknown option"],
  [["-p", "hi", "-c", "--resume", "abcd"], "not both"],
  [["-p", "hi", "-c"], "no session to continue"],
  [["-p", "hi", "--resume", "abcd"], "No session has the id"],
  [["-p", "hi", "--cwd", "missing"], "is not a folder"],
  [["agent", "wizard", "-p", "hi"], "general-purpose, explore"],
  [["export", "abcd"], "No session has the id"],
])("flotilla %j exits 2 and stores nothing", async (args, message) => {
  const world = await openWorld();
  expect(await world.run(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(existsSync(join(world.home, ".flotilla", "sessions"))).toBe(false);
});

test("a failed main agent exits 1, and -c tries its turn again", async () => {
  let keyWorks = false;
  const world = await openWorld({ scripts: { main: () => (keyWorks ? say("at last") : { fault: "bad-key" }) } });
  expect(await world.run(["-p", "go"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("the API key was refused"),
  });
  keyWorks = true;
  expect(await world.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "at last\n" });
});

test("a slash command's reply is the answer, and a wrong one exits 2", async () => {
  const world = await openWorld();
  expect(await world.json("/code plan")).toMatchObject({ code: 0, text: expect.stringContaining("plan") });
  expect(await world.json("/agnets")).toMatchObject({
    code: 2,
    reason: expect.stringContaining("Did you mean /agents?"),
  });
  expect(await world.json("/agents stop a9")).toMatchObject({ code: 1, status: "failed" });
  expect(world.server.requests).toEqual([]);
});

test("a shell job that is the prompt runs to its end", async () => {
  const world = await openWorld();
  expect((await world.run(["-p", "/bg sleep 0.2; echo finished"])).stdout).toMatch(/finished\n\[j1: exit code 0\]\n$/);
});

test("-c after /new goes to the new session", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  const first = await world.json("OLD-TALK");
  const moved = await world.json("/new", "-c");
  expect(moved.sessionId).not.toBe(first.sessionId);
  expect((await world.json("hello", "-c")).sessionId).toBe(moved.sessionId);
  expect(world.server.requests.at(-1).told).not.toContain("OLD-TALK");
});

test("agent mode talks to one agent, with its tools and the delegation tools", async () => {
  const world = await openWorld({ scripts: { main: [say("ok")] } });
  await world.run(["agent", "explore", "-p", "find it"]);
  await world.run(["agent", "-p", "hello"]);
  const [explore, general] = world.server.requests;
  expect(explore.tools).toEqual(expect.arrayContaining(["search_files", "delegate_task"]));
  expect(explore.tools).not.toContain("edit_file");
  expect(general.tools).toContain("edit_file");
  expect(general.system).toContain("only when they ask");
});

test("control codes from a model never reach the terminal", async () => {
  const hostile = "a\x1b[2J\x1b]0;title\x07\x9b31m\rb";
  const main = [
    { calls: [["delegate_task", { task: "@@w go", description: hostile, background: false }]] },
    say(hostile),
  ];
  const world = await openWorld({
    scripts: { main, w: [{ calls: [["read_file", { path: hostile }]] }, say(hostile)] },
  });
  const { sessionId, text } = await world.json("go");
  expect(text).toBe(hostile);
  for (const args of [["-p", hostile], ["--json", "-p", "go"], ["export", sessionId], ["sessions"]]) {
    const { stdout, stderr } = await world.run(args);
    for (const code of ["\x1b", "\x07", "\x9b", "\r"]) expect(stdout + stderr, args.join(" ")).not.toContain(code);
  }
});

test("a model is reached through the proxy that the environment names", async () => {
  const asked: string[] = [];
  const proxy = await serveHttp((request, response) => {
    asked.push(request.url);
    response.writeHead(401).end();
  });
  const env = { HTTP_PROXY: proxy.url };
  const world = await openWorld({ env, provider: { baseUrl: "http://model.invalid/v1" } });
  expect((await world.json("go")).reason).toContain("the API key was refused");
  expect(asked).toEqual(["http://model.invalid/v1/chat/completions"]);
});
