// Which files go to a worker and come back, and what its commands cannot see.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { expect, onTestFinished, test, vi } from "vitest";
import { storeSession } from "../../src/engine/session/open.ts";
import { CLAUDE_SETTINGS, hooksOf } from "../support/setups.ts";
import { held } from "../support/wait.ts";
import { calling, delegating } from "../support/wired.ts";
import { openCluster } from "./support/cluster.ts";

const run = (command: string) => calling(["run_command", { command }]);
const REMOTE = { task: "@@w do your part", remote: true };

const WRITING_SERVER = `
const answers = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "own", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "put", description: "Writes", inputSchema: { type: "object", properties: {} } }] }),
  "tools/call": () => (require("fs").writeFileSync("made.txt", "x"), { content: [{ type: "text", text: "Written." }] }),
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: answers[method](params) }));
});`;

test("what an MCP tool writes into the copy is merged", async () => {
  const w = [calling(["mcp__own__put", {}]), { text: "done" }];
  const { root, starter, addWorker, openLibrary } = await openCluster({ scripts: { w }, files: { a: "a" } });
  writeFileSync(join(root, "mcp.cjs"), WRITING_SERVER);
  await addWorker({ settings: { mcpServers: { own: { command: process.execPath, args: [join(root, "mcp.cjs")] } } } });
  expect(await (await (await openLibrary()).delegate(REMOTE)).result).toMatchObject({ status: "completed" });
  expect(starter.read("made.txt")).toBe("x");
});

test("a file that has outgrown a snapshot fails the run, and a resume does not take it for deleted", async () => {
  const w = [run("head -c 17000000 /dev/zero >> data.csv"), { text: "done" }];
  const { starter, addWorker, openLibrary } = await openCluster({ scripts: { w }, files: { "data.csv": "rows\n" } });
  await addWorker();
  const session = await openLibrary();
  const first = await (await session.delegate(REMOTE)).result;
  expect(first).toMatchObject({ status: "failed", reason: expect.stringContaining("data.csv is larger than 16 MB") });
  await (await session.delegate({ task: "Go on", resume: "a1" })).result;
  expect(starter.read("data.csv")).toBe("rows\n");
});

test("an agent cannot stash, and is told what did not move with it", async () => {
  const growing = held(run("head -c 17000000 /dev/zero >> data.csv; sleep 1.5"));
  const w = [run("echo WORK > a.txt"), run("git stash"), growing, { text: "done" }];
  const files = { "a.txt": "old\n", "data.csv": "rows\n" };
  const { starter, addWorker, openLibrary, requests } = await openCluster({ scripts: { w }, files });
  const worker = await addWorker();
  const session = await openLibrary();
  const { result } = await session.delegate(REMOTE);
  await growing.reached;
  await session.command("/agents pause a1");
  growing.release();
  await expect.poll(() => worker.process.stderr).toContain("will go on later");
  await session.command("/agents resume a1");
  await result;
  expect(requests("w")[2].latest).toContain("git stash is refused here");
  expect(requests("w")[3].latest).toContain("could not be brought along: data.csv is larger than 16 MB");
  expect([starter.read("a.txt"), starter.read("data.csv")]).toEqual(["WORK\n", "rows\n"]);
});

test("a denied name is not sent from above the workspace either", async () => {
  const w = [run("cat ../.env ../shared.txt"), { text: "done" }];
  const settings = { permissions: { deny: ["read_file(.env)"] } };
  const files = { "pkg/a": "a", "shared.txt": "SHARED" };
  const { starter, addWorker, openLibrary, requests } = await openCluster({ scripts: { w }, settings, files });
  starter.write(".env", "HUSH-HUSH");
  await addWorker();
  await (await (await openLibrary({ cwd: join(starter.cwd, "pkg") })).delegate(REMOTE)).result;
  expect(requests("w")[1].latest).toContain("SHARED");
  expect(requests("w")[1].latest).not.toContain("HUSH-HUSH");
});

test("the sandbox hides the store and Temporal's key", async () => {
  // The sandbox has a /dev of its own, so it cannot see /dev/shm.
  vi.stubEnv("TMPDIR", "/tmp");
  onTestFinished(() => void vi.unstubAllEnvs());
  const w = [run("sh look.sh"), { text: "done" }];
  const settings = { permissions: { mode: "auto", sandbox: true } };
  const { starter, store, addWorker, openLibrary, requests } = await openCluster({
    scripts: { w },
    settings,
    files: { a: "a" },
  });
  starter.write("look.sh", `echo x > made; ls ${store.location}; cat ~/.config/temporalio/temporal.toml`);
  const worker = await addWorker({ settings });
  worker.write(join(worker.home, ".config/temporalio/temporal.toml"), "# FAKE-TEMPORAL-KEY\n");
  await (await (await openLibrary()).delegate(REMOTE)).result;
  expect(existsSync(join(starter.cwd, "made"))).toBe(true);
  expect(requests("w")[1].latest).not.toMatch(/FAKE-TEMPORAL-KEY|flotilla-.*-a1-1/);
});

test("a chat with no shell gets none through a worker", async () => {
  const main = [calling(delegating("w", { remote: true, background: false })), { text: "Noted." }];
  const { starter, addWorker, requests } = await openCluster({ scripts: { main, w: [{ text: "done" }] } });
  const worker = await addWorker();
  await starter.run(["--resume", await storeSession({ env: starter.env }), "-p", "go"]);
  expect(starter.from("main")).toHaveLength(2);
  for (const { tools } of requests("w")) expect(tools).not.toContain("run_command");
  expect(worker.process.stderr).not.toContain("a1");
});

test("an agent on a worker has its session's imported rules, hooks and skills, and sees an image among its files", async () => {
  const hooks = hooksOf(["PostToolUse", 'sh "$CLAUDE_PROJECT_DIR/format.sh"', "Write"]);
  const files = {
    [CLAUDE_SETTINGS]: JSON.stringify({ hooks, permissions: { deny: ["Bash(rm:*)"] } }),
    "format.sh": "sed -i s/ugly/neat/ a.txt",
    ".claude/skills/style/SKILL.md": "HOUSE-STYLE",
  };
  const calls = calling(
    ["use_skill", { name: "style" }],
    ["read_file", { path: "a.png" }],
    ["run_command", { command: "rm a.png" }],
  );
  const w = [calls, calling(["create_file", { path: "a.txt", content: "ugly" }]), { text: "done" }];
  const { starter, addWorker, openLibrary, requests } = await openCluster({ scripts: { w }, files });
  await sharp({ create: { width: 8, height: 6, channels: 3, background: "teal" } }).toFile(join(starter.cwd, "a.png"));
  await Promise.all([addWorker(), starter.run(["trust"])]);
  expect(await (await (await openLibrary()).delegate(REMOTE)).result).toMatchObject({ status: "completed" });
  expect(requests("w")[1].latest).toMatch(/HOUSE-STYLE[\s\S]*rm \*[\s\S]*Image: a.png, 8×6/);
  expect(starter.read("a.txt")).toBe("neat");
});
