// One remote agent: its copy of the files, its result, and what comes back.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { count } from "../support/library.ts";
import { API_KEY } from "../support/servers/index.ts";
import { held } from "../support/wait.ts";
import { billed, calling, delegating } from "../support/wired.ts";
import { openCluster } from "./support/cluster.ts";

const run = (command: string) => calling(["run_command", { command }]);
const edit = (path: string, old_text: string, new_text: string) => calling(["edit_file", { path, old_text, new_text }]);
const remote = (name: string, more = {}) => ({ task: `@@${name} do your part`, remote: true, ...more });

test("its result comes once, with its worker, evidence and cost, and its changes can be undone", async () => {
  const main = [calling(delegating("w", { remote: true, background: false })), { text: "Noted." }];
  const w = [edit("a.txt", "old", "new"), run("echo made > b.txt; rm c.txt"), { text: "ALL-DONE" }];
  const { starter, addWorker, requests, store } = await openCluster({
    scripts: { main, w },
    files: { "a.txt": "old\n", "c.txt": "c" },
  });
  const worker = await addWorker();
  const { agents, usage } = await starter.json("go");
  expect(agents).toMatchObject([
    { status: "completed", result: "ALL-DONE", files: ["a.txt", "b.txt", "c.txt"], steps: 3, worker: worker.name },
  ]);
  expect([starter.read("a.txt"), starter.read("b.txt"), existsSync(join(starter.cwd, "c.txt"))]).toEqual([
    "new\n",
    "made\n",
    false,
  ]);
  expect(usage).toMatchObject(billed([...starter.server.requests, ...requests()]));
  const { told } = starter.from("main").at(-1);
  expect([count(told, "ALL-DONE"), starter.from("w")]).toEqual([1, []]);
  expect(told).toContain(`Worker: ${worker.name}`);
  expect(told).toContain("Commands run: echo made > b.txt; rm c.txt (exit code 0)");
  expect(await store.keys()).toEqual([]);
  await starter.json("-c", "/agents undo a1");
  expect([starter.read("a.txt"), starter.read("c.txt"), existsSync(join(starter.cwd, "b.txt"))]).toEqual([
    "old\n",
    "c",
    false,
  ]);
});

test("it gets the present files, less ignored and denied ones, and no secret or content leaves where it should not", async () => {
  const last = held({ text: "SECRET-RESULT" });
  const w = [run("ls -A; cat ready.txt draft.txt; git log --oneline | wc -l; env | grep -c TEMPORAL_GRPC"), last];
  const files = {
    ".gitignore": "build/\nready.txt\n",
    "build/big": "x",
    ".env": "TOKEN=HUSH-HUSH",
    "AGENTS.md": "USE-TABS",
  };
  const settings = { permissions: { deny: ["read_file(.env)"] }, worktree: { setup: "echo PREPARED > ready.txt" } };
  const { starter, addWorker, openLibrary, requests, store, temporal } = await openCluster({
    scripts: { w },
    files,
    settings,
  });
  starter.write("draft.txt", "UNCOMMITTED\n");
  await addWorker({ env: { TEMPORAL_GRPC_META_TEAM: "x" } });
  const { result } = await (await openLibrary()).delegate({ task: "@@w SECRET-PROMPT", remote: true });
  await last.reached;
  const { latest, system } = requests("w").at(-1);
  expect(latest).toMatch(/^.git\n.gitignore\nAGENTS.md\ndraft.txt\nready.txt\nPREPARED\nUNCOMMITTED\n1\n0\n/);
  expect(system).toContain("USE-TABS");
  const stored = (await store.keys()).map((key) => String(key.endsWith(".pack") ? "" : gunzipSync(readFileSync(key))));
  expect(stored.join()).not.toMatch(new RegExp(`${API_KEY}|HUSH-HUSH`));
  last.release();
  expect(await result).toMatchObject({ status: "completed", files: [] });

  const [{ execution }] = await temporal.cli("workflow", "list");
  const history = JSON.stringify(await temporal.cli("workflow", "show", "--workflow-id", execution.workflowId));
  const payloads = [...history.matchAll(/"data":"([^"]*)"/g)].map(([, data]) => atob(data)).join();
  expect(payloads).toContain('"position":0');
  expect(history + payloads).not.toMatch(new RegExp(`SECRET|UNCOMMITTED|draft.txt|${API_KEY}`));
});

test("a conflict merges nothing, and a resume resolves it on a worker", async () => {
  const first = held({ text: "done" });
  const w = [edit("a.txt", "one", "AGENT"), first, run("cat a.txt; echo BOTH > a.txt"), { text: "resolved" }];
  const { starter, addWorker, openLibrary, requests, git } = await openCluster({
    scripts: { w },
    files: { "a.txt": "one\n" },
  });
  await addWorker();
  const session = await openLibrary();
  const { result } = await session.delegate(remote("w"));
  await first.reached;
  starter.write("a.txt", "USER\n");
  first.release();
  expect(await result).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("conflict with others in a.txt"),
  });
  expect([starter.read("a.txt"), git("branch", "--list", "flotilla/*")]).toEqual([
    "USER\n",
    expect.stringContaining("-a1"),
  ]);

  const again = await session.delegate({ task: "Resolve it", resume: "a1" });
  expect(await again.result).toMatchObject({ status: "completed", result: "resolved", files: ["a.txt"] });
  expect(requests("w").at(-1).latest).toMatch(/<<<<<<< parent\nUSER\n=======\nAGENT/);
  expect([starter.read("a.txt"), starter.from("w")]).toEqual(["BOTH\n", []]);
});

test("a check runs on the worker, and work that fails it is kept and not merged, also outside git", async () => {
  const w = [edit("a.txt", "one", "two"), { text: "done" }];
  const { starter, addWorker, openLibrary } = await openCluster({
    scripts: { w },
    files: { "a.txt": "one\n" },
    isRepository: false,
  });
  await addWorker();
  const session = await openLibrary();
  const failed = await (await session.delegate(remote("w", { check: "grep three a.txt" }))).result;
  expect([failed, starter.read("a.txt")]).toMatchObject([
    { status: "failed", check: { passed: false }, files: ["a.txt"] },
    "one\n",
  ]);
  expect(await session.command("/agents diff a1")).toMatch(/\+two[\s\S]*not merged/);
  const passed = await (await session.delegate(remote("w", { check: "grep two a.txt" }))).result;
  expect([passed, starter.read("a.txt")]).toMatchObject([{ status: "completed", check: { passed: true } }, "two\n"]);
});

test("it keeps to the stricter of its session's rules and its worker's", async () => {
  const commands = ["touch both", "touch session", "touch worker", "rm a.txt", "mkdir denied"];
  const w = [...commands.map(run), { text: "done" }];
  const permissions = {
    mode: "auto",
    allow: ["run_command(touch *)", "run_command(rm *)", "run_command(mkdir *)"],
    deny: ["run_command(touch worker)"],
  };
  const { addWorker, openLibrary, requests } = await openCluster({
    scripts: { w },
    files: { "a.txt": "" },
    settings: { permissions },
  });
  const own = {
    mode: "auto",
    allow: ["run_command(touch both)", "run_command(touch worker)", "run_command(rm*)"],
    deny: ["run_command(mkdir *)"],
  };
  await addWorker({ settings: { permissions: own } });
  const { result } = await (await openLibrary()).delegate(remote("w"));
  expect((await result).files).toEqual(["a.txt", "both"]);
  expect(
    requests("w")
      .slice(1)
      .map(({ latest }) => /needs the user's approval|denies this|exit code 0/.exec(latest)?.[0]),
  ).toEqual(["exit code 0", "needs the user's approval", "denies this", "exit code 0", "denies this"]);
});

test("it reads the results of those before it, and its findings reach its parent", async () => {
  const main = [
    calling(delegating("first", { name: "one" }), delegating("w", { remote: true, after: ["one"] })),
    { text: "Noted." },
  ];
  const w = [calling(["send_message", { to: "parent", text: "A-FINDING" }]), { text: "done" }];
  const { starter, addWorker, requests } = await openCluster({
    scripts: { main, first: [{ text: "FIRST-RESULT" }], w },
  });
  await addWorker();
  expect((await starter.json("go")).agents).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  expect(requests("w")[0].told).toMatch(/\n\[Flotilla\] Result of a1 .*\n> FIRST-RESULT/);
  expect([
    count(starter.from("main").at(-1).told, "A-FINDING"),
    requests("w")[0].tools.includes("delegate_task"),
  ]).toEqual([1, false]);
});
