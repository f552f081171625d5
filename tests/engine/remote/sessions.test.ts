import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { reactingTo } from "../../support/chat.ts";
import { stored } from "../../support/journal.ts";
import { count } from "../../support/library.ts";
import { openTerminal } from "../../support/terminal.ts";
import { eventually, held, never } from "../../support/wait.ts";
import { billed, calling, delegating, inTurn } from "../../support/wired.ts";
import { ASKING, openStarter, starting } from "./support.ts";

test("it has a fleet of its own, and its result comes once, with evidence and cost", async () => {
  const away = [
    calling(delegating("w", { background: false }), ["run_command", { command: "ls" }]),
    { text: "MIGRATED" },
  ];
  const w = [calling(["create_file", { path: "made.txt", content: "x" }]), { text: "ok" }];
  const world = await openStarter({ scripts: { away, w } });
  const { agents, usage, sessionId } = await world.json("go");
  expect(agents).toMatchObject([
    { agent: "session", status: "completed", result: "MIGRATED", files: ["made.txt"], steps: 4 },
  ]);
  expect(usage).toMatchObject(billed(world.server.requests));
  const { told } = world.from("main").at(-1);
  expect([count(told, "MIGRATED"), told]).toEqual([1, expect.stringContaining("Commands run: ls (exit code 0)")]);
  expect(world.from("away")[0].tools).not.toContain("start_session");
  await world.noneLeft();
  expect((await world.run(["sessions"])).stdout).toMatch(new RegExp(`${agents[0].id}.*closed.*\\(background\\)`));
  expect((await world.json("-c", "/bg list")).sessionId).toBe(sessionId);
  expect((await world.run(["--resume", agents[0].id, "-p", "/teams on"])).stderr).toContain("cannot start a team");
});

test("headless, the main agent answers a question, but never an approval", async () => {
  const away = [ASKING, calling(["run_command", { command: "touch made" }]), { text: "done" }];
  const answer = ({ latest }) => calling(["send_message", { to: /[\da-f-]{36}/.exec(latest)[0], text: "EU-WEST" }]);
  const world = await openStarter({ scripts: { away, main: reactingTo({ go: starting(), "WHICH-REGION?": answer }) } });
  await world.json("go");
  expect(world.from("away").at(-1).told).toMatch(/Answer: EU-WEST[\s\S]*Denied: .*nobody gave it/);
  expect(world.from("main").at(-1).told).not.toContain("touch made");
});

test("a person at the starter answers both, and its rules follow the starter's", async () => {
  const later = held(calling(["create_file", { path: "b", content: "" }]));
  const away = [ASKING, calling(["run_command", { command: "touch a" }]), later, { text: "done" }];
  const world = await openStarter({ scripts: { away } });
  const terminal = openTerminal(world, ["go"], { columns: 120 });
  await terminal.shows(/WHICH-REGION\?[\s\S]*Enter choose/);
  terminal.type("EU-WEST\r");
  await terminal.shows(/Yes, once[\s\S]*Enter choose/);
  terminal.press("enter");
  await later.reached;
  await terminal.send("/code plan");
  await terminal.send("/bg list");
  const [, id] = /session (\w{8}) +running/.exec(await terminal.shows(/session \w{8} +running/));
  await openTerminal(world, ["attach", id]).shows(/big ·.*plan/);
  later.release();
  expect((await world.told("away", "Plan mode is on")).told).toContain("EU-WEST");
  expect(world.read("a")).toBe("");
});

test("it outlives its starter, decides for itself, and its result waits", async () => {
  const first = held(ASKING);
  const world = await openStarter({ scripts: { away: [first, { text: "ALONE" }] } });
  const starter = world.start(["-p", "go"]);
  await first.reached;
  starter.child.kill("SIGKILL");
  await starter.exited;
  first.release();
  await world.told("away", "Decide for yourself");
  await world.noneLeft();
  await world.json("-c");
  await world.json("-c", "again");
  expect([count(world.from("main").at(-1).told, "ALONE"), world.from("away").length]).toEqual([1, 2]);
});

test("when its process dies, and when both do, it goes on with nothing done twice", async () => {
  const [second, third] = [held({}), held({})];
  const away = inTurn(calling(["run_command", { command: "echo once >> log" }]), second, third, { text: "AT-LAST" });
  const world = await openStarter({ scripts: { away }, settings: { permissions: { mode: "all" } } });
  const starter = world.start(["-p", "go"]);
  await second.reached;
  await world.killSession();
  await third.reached;
  starter.child.kill("SIGKILL");
  await starter.exited;
  await world.killSession();
  expect((await world.json("-c")).agents).toMatchObject([{ status: "completed", result: "AT-LAST" }]);
  expect(world.read("log")).toBe("once\n");
});

test("one whose process keeps dying fails, and says so", async () => {
  const world = await openStarter({ scripts: { away: never } });
  const result = world.json("go");
  for (const times of [1, 2, 3]) await eventually(() => world.from("away").length === times).then(world.killSession);
  expect((await result).agents).toMatchObject([{ status: "failed", reason: "its process died 3 times in a row" }]);
  await world.noneLeft();
});

test("a cancel ends its commands and its process, and a resume goes on with its conversation", async () => {
  const away = [calling(["run_command", { command: "echo $$ > pid; sleep 600" }]), { text: "RESUMED" }];
  const world = await openStarter({ scripts: { away }, settings: { permissions: { mode: "all" } } });
  const starter = world.start(["-p", "go"]);
  const pid = await eventually(() => Number(world.read("pid")));
  starter.child.kill("SIGINT");
  await starter.exited;
  expect((await world.json("-c", "/bg cancel a1")).agents[0].status).toBe("stopped");
  expect(world.from("main").at(-1).latest).toContain("Commands run: echo $$");
  await world.noneLeft();
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect((await world.json("-c", "/agents resume a1 be quick")).agents[0].result).toBe("RESUMED");
  expect(world.from("away")[1].told).toMatch(/pwned[\s\S]*be quick/);
});

test("it gets a third of what is left of the budget, and more after a top-up", async () => {
  const away = ({ step }) =>
    step < 12 ? calling(["create_file", { path: `f${step}`, content: "" }]) : { text: "done" };
  const world = await openStarter({ scripts: { away } });
  const { agents, usage } = await world.json("go", "--budget-tokens", "30000");
  expect(agents[0]).toMatchObject({ status: "incomplete", reason: expect.stringContaining("budget") });
  expect([agents[0].usage.inputTokens < 10_000, usage.inputTokens < 30_000]).toEqual([true, true]);
  expect((await world.json("-c", "/budget 500k")).agents[0].status).toBe("completed");
});

test("no more than four work at once, and none overwrites what another wrote unseen", async () => {
  const five = { calls: Array.from({ length: 5 }, () => starting().calls[0]) };
  const gate = held({});
  const away = [
    async () => gate().then(() => calling(["create_file", { path: "one.txt", content: String(Math.random()) }])),
    { text: "done" },
  ];
  const world = await openStarter({ scripts: { away } }, five);
  const result = world.json("go");
  await world.told("main", "4 background sessions are at work");
  await eventually(() => world.from("away").length === 4);
  gate.release();
  expect((await result).agents.flatMap(({ files }) => files)).toEqual(["one.txt"]);
  expect(world.from("away").filter(({ latest }) => latest.includes("you have not read it"))).toHaveLength(3);
});

test("a budget that is set later binds it too", async () => {
  const first = held(calling(["list_dir", {}]));
  const away = (request) =>
    request.step === 0 ? first() : calling(["create_file", { path: `f${request.step}`, content: "" }]);
  const world = await openStarter({ scripts: { away } });
  const starter = world.start(["-p", "go"]);
  await first.reached;
  starter.child.kill("SIGINT");
  await starter.exited;
  const again = world.start(["-c", "-p", "--json", "/budget 20k"]);
  // The proxy runs a moment before it has passed the budget on.
  const journals = readdirSync(world.home, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith("journal.db"),
  );
  await eventually(() =>
    journals.some((path) =>
      stored(join(world.home, dirname(path)), "terms_changed").some(
        ({ session }) => session.under.budget.tokens === 20_000,
      ),
    ),
  );
  first.release();
  await again.exited;
  expect(billed(world.server.requests).inputTokens).toBeLessThan(20_000);
});

test("one that an outage ended goes on with the starter's -c, and so do its own agents", async () => {
  let isOut = true;
  const unlessOut = (text: string) => () => (isOut ? { fault: "server-error" as const } : { text });
  const away = [calling(delegating("w", { background: false })), unlessOut("MIGRATED")];
  const world = await openStarter({
    settings: { subagents: { outageTimeout: "1s" } },
    scripts: { away, w: [calling(["list_dir", {}]), unlessOut("LISTED")] },
  });
  expect((await world.json("go")).agents).toMatchObject([{ status: "failed" }]);
  isOut = false;

  expect((await world.json("-c")).agents).toMatchObject([{ status: "completed", result: "MIGRATED" }]);
  expect(world.from("away").at(-1).told).toContain("LISTED");
});
