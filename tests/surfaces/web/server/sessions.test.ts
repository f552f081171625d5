import { once } from "node:events";
import { rmSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../../../support/cli.ts";
import { eventually, held } from "../../../support/wait.ts";
import { serveWeb } from "../../../support/web.ts";
import { calling, delegating } from "../../../support/wired.ts";

test("a stream is a snapshot and then every event, with no gap or repeat", async () => {
  const slow = held({ text: "FOUND" });
  const main = [calling(delegating("w", { background: false })), { text: "DONE" }];
  const world = await openWorld({ scripts: { main, w: [slow] } });
  const { newChat, watch, call } = await serveWeb(world);
  const { id, command } = await newChat();
  await command({ type: "message", text: "look" });
  await eventually(() => world.server.requests.some(({ name }) => name === "w"));
  expect((await call("GET", "/sessions")).body).toMatchObject([{ id, title: "look", isLive: true, isWorking: true }]);

  const updates = await watch(id);
  slow.release();
  await eventually(() => updates.some(({ result }) => result === "DONE"));
  const numbers = updates.flatMap(({ seq }) => seq ?? []);
  expect(numbers).toEqual(numbers.map((_, index) => updates[0].state.seq + 1 + index));
});

test("chats go on by themselves after the server is killed, under the same link", async () => {
  const slow = held({ text: "FOUND" });
  const main = [calling(delegating("w", { background: false })), { text: "DONE" }];
  const world = await openWorld({ scripts: { main, w: [slow] } });
  const first = await serveWeb(world);
  const { id, command } = await first.newChat();
  await command({ type: "message", text: "look" });
  await eventually(() => world.server.requests.some(({ name }) => name === "w"));
  first.run.child.kill("SIGKILL");
  await first.run.exited;

  slow.release();
  const second = await serveWeb(world);
  expect(second.link.search).toBe(first.link.search);
  await eventually(async () => (await world.run(["export", id])).stdout.includes("DONE"));
});

test("a reader that takes nothing holds nobody up, and is dropped", async () => {
  const world = await openWorld({
    scripts: { main: () => ({ text: "ok" }) },
    provider: { contextWindow: 100_000_000 },
  });
  const { link, headers, newChat, run } = await serveWeb(world);
  const { id, command, say } = await newChat();
  await say("hello");
  const [dead] = await once(request(`${link.origin}/api/sessions/${id}/events`, { headers }).end(), "response");
  for (let round = 0; round < 10; round++) {
    await say("x".repeat(1_900_000));
    await command({ type: "input", text: "/reset yes" });
  }
  expect(world.server.requests).toHaveLength(11);
  await expect(once(dead.resume(), "end")).rejects.toThrow("aborted");
  expect(run.stderr).toBe("");
});

test("documents are downloaded as attachments, and only from the chat's own folder", async () => {
  const writing = calling(["create_file", { path: "out/plan é.html", content: "<script>1</script>" }]);
  const world = await openWorld({ scripts: { main: [writing, { text: "ok" }] }, files: { "secret.txt": "hunter2" } });
  const { newChat, call, send } = await serveWeb(world);
  const { id, say } = await newChat();
  await say("write");
  const [{ cwd }] = (await call("GET", "/sessions")).body;
  symlinkSync(join(world.cwd, "secret.txt"), join(cwd, "link.txt"));
  symlinkSync(world.cwd, join(cwd, "door"));

  expect((await call("GET", `/sessions/${id}/documents`)).body).toMatchObject([{ name: "out/plan é.html", bytes: 18 }]);
  const response = await send(`/sessions/${id}/documents/out/plan%20%C3%A9.html`);
  expect([
    await response.text(),
    response.headers.get("content-type"),
    response.headers.get("content-disposition"),
  ]).toEqual(["<script>1</script>", "application/octet-stream", "attachment; filename*=UTF-8''plan%20%C3%A9.html"]);
  for (const name of [
    "link.txt",
    "door/secret.txt",
    "..%2f..%2fconfig.yaml",
    "out",
    "a%00b",
    encodeURIComponent(join(world.cwd, "secret.txt")),
  ])
    expect((await send(`/sessions/${id}/documents/${name}`)).status, name).toBe(404);

  const { sessionId } = await world.json("in a folder");
  expect((await send(`/sessions/${sessionId}/documents/secret.txt`)).status).toBe(404);
});

test("a folder's settings are trusted only as they were shown", async () => {
  const world = await openWorld({ files: { ".flotilla/config.yaml": "permissions: { mode: all }", "src/a": "" } });
  const { call } = await serveWeb(world);
  expect((await call("GET", `/folders?path=${world.cwd}`)).body).toMatchObject({ path: world.cwd, folders: ["src"] });
  expect((await call("GET", "/folders")).body.path).toBe(world.home);
  expect((await call("GET", `/folders?path=${world.cwd}/none`)).status).toBe(404);

  const { settings } = (await call("GET", `/trust?folder=${world.cwd}`)).body;
  expect(settings).toEqual(["permissions.mode: all"]);
  expect((await call("POST", "/trust", { folder: world.cwd, settings: [] })).status).toBe(409);
  expect((await call("POST", "/trust", { folder: world.cwd, settings })).body).toEqual({ settings: [] });
});

test("a session keeps its own settings file, and a script is not held up by being watched", async () => {
  const first = held(calling(["run_command", { command: "touch made" }]));
  const files = { "own.yaml": "permissions: { deny: [read_file(s.txt)] }", "other.yaml": "effort: low" };
  const world = await openWorld({ scripts: { main: [first, { text: "ok" }] }, files });
  const { call, watch } = await serveWeb(world, "0", "--config", "other.yaml");
  const script = world.start(["-p", "--config", "own.yaml", "go"]);
  await first.reached;
  const [{ id }] = (await call("GET", "/sessions")).body;
  await watch(id);
  first.release();
  expect((await script.exited).code).toBe(0);
  expect(world.server.requests.at(-1).latest).toContain("nobody is here");
  const { body } = await call("POST", `/sessions/${id}/commands`, { type: "input", text: "/permissions" });
  expect(body.text).toContain("read_file(s.txt)");
});

test("a chat whose computer has gone is back in its own folder, and the server stops while it is a client", async () => {
  const world = await openWorld({ scripts: { main: [held({})] }, files: { "app/a": "" } });
  const first = await serveWeb(world);
  const { id, command } = await first.newChat();
  await command({ type: "computer", folder: join(world.cwd, "app") });
  world.start(["-p", "go"]);
  const other = await eventually(async () =>
    (await first.call("GET", "/sessions")).body.find(({ isWorking }) => isWorking),
  );
  await first.watch(other.id);
  void first.call("POST", `/sessions/${other.id}/commands`, { type: "settle" }).catch(() => {});
  first.run.child.kill("SIGINT");
  expect((await first.run.exited).code).toBe(0);

  rmSync(join(world.cwd, "app"), { recursive: true });
  const { call, watch } = await serveWeb(world);
  expect((await call("POST", `/sessions/${id}/commands`, { type: "input", text: "/cost" })).status).toBe(200);
  expect((await watch(id))[0].warnings).toEqual([expect.stringContaining("is gone")]);
});
