// The fleet slows down together, and finishes.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { MODELS, openWorld, type WorldOptions } from "../../support/cli.ts";
import { stored } from "../../support/journal.ts";
import { type ModelRequest, type Reply, WIRES } from "../../support/servers/index.ts";
import { eventually, held } from "../../support/wait.ts";
import { calling, inTurn, names, openWired } from "../../support/wired.ts";

const limited = (retryAfterSeconds?: number): Reply => ({ fault: "rate-limit", retryAfterSeconds });
const done: Reply = { text: "done" };
/** Timers and clocks round differently. */
const SLACK_MS = 20;

let opened = 0;

/** A limiter outlives its session and ports are reused, so each test has a model of its own. */
async function open({ wire = "compatible", ...options }: WorldOptions) {
  const model = `${MODELS[wire]}-test${++opened}`;
  const world = await openWired({ ...options, wire, settings: { model, ...options.settings } });
  const waiting = (count: number) =>
    eventually(() => {
      const agents = world.session.report().agents.filter(({ status }) => status === "waiting");
      return agents.length === count && agents;
    });
  return { ...world, model, waiting };
}

/** A server that works on so many requests at once, and refuses the rest. */
function withCapacity(capacity: number, reply: (request: ModelRequest) => Reply = () => done) {
  const seen = { inFlight: 0, most: 0, refused: 0 };
  async function respond(request: ModelRequest) {
    if (seen.inFlight >= capacity) {
      seen.refused += 1;
      return limited(0);
    }
    seen.most = Math.max(seen.most, ++seen.inFlight);
    await sleep(40);
    seen.inFlight -= 1;
    return reply(request);
  }
  return { seen, respond };
}

test("on every wire, the wait that the server asks for is obeyed, by agents that start later too", async () => {
  const runs = WIRES.map(async (wire) => {
    const arrivals: number[] = [];
    const helper = () => (arrivals.push(Date.now()) === 1 ? limited(2) : done);
    const { finish, waiting } = await open({ wire, scripts: { helper } });
    const first = finish("helper1");
    await waiting(1);
    const reports = await Promise.all([first, finish("helper2"), finish("helper3")]);

    const [refusedAt = 0, ...later] = arrivals;
    expect(reports.map(({ status }) => status)).toEqual(Array(3).fill("completed"));
    expect(later).toHaveLength(3);
    expect(Math.min(...later) - refusedAt, wire).toBeGreaterThanOrEqual(2000 - SLACK_MS);
  });
  await Promise.all(runs);
});

test("siblings held back for Anthropic's cache stay back when the first of them is refused", async () => {
  const first = held(limited(1));
  const arrivals: number[] = [];
  const helper = inTurn(first, () => {
    arrivals.push(Date.now());
    return done;
  });
  const { launch } = await open({ wire: "anthropic", scripts: { helper } });
  const agents = await Promise.all(names("helper", 4).map((name) => launch(name)));
  await first.reached;
  const refusedAt = Date.now();
  first.release();
  await Promise.all(agents.map(({ result }) => result));

  expect(Math.min(...arrivals) - refusedAt).toBeGreaterThanOrEqual(1000 - SLACK_MS);
});

test("a fleet larger than the server allows finishes, with few of its requests refused", async () => {
  const { seen, respond } = withCapacity(2, ({ step }) => (step < 4 ? calling(["list_dir", {}]) : done));
  const { finish } = await open({ scripts: { helper: respond } });
  const reports = await Promise.all(names("helper", 8).map((name) => finish(name)));

  expect(reports.map(({ status, steps }) => [status, steps])).toEqual(Array(8).fill(["completed", 5]));
  expect(seen.refused).toBeGreaterThan(0);
  expect(seen.refused).toBeLessThanOrEqual(12);
});

test("after a refusal the requests in flight creep back up", async () => {
  const { seen, respond } = withCapacity(Infinity, ({ step }) => (step < 5 ? calling(["list_dir", {}]) : done));
  const { finish } = await open({ scripts: { probe: inTurn(limited(0), done), helper: respond } });
  await finish("probe");
  await Promise.all(names("helper", 4).map((name) => finish(name)));

  expect(seen.most).toBeGreaterThan(1);
});

test.each([
  ["compatible", { maxRequests: 2 }, 2],
  ["anthropic", { maxRequests: 2 }, 2],
  ["ollama", {}, 1],
] as const)("on %s with %o, no more than %i are in flight", async (wire, provider, most) => {
  const reply = held(done);
  const { finish, waiting, server } = await open({ wire, provider, scripts: { warm: [done], helper: reply } });
  await finish("warm");
  const reports = Promise.all(names("helper", 5).map((name) => finish(name)));
  await waiting(5 - most);
  await eventually(() => server.from("helper").length >= most);

  expect(server.from("helper")).toHaveLength(most);
  reply.release();
  expect((await reports).map(({ status }) => status)).toEqual(Array(5).fill("completed"));
});

test("the main agent goes first, and the others in their order", async () => {
  const first = held(done);
  const { session, server, launch, waiting, eventsOf } = await open({
    provider: { maxRequests: 1 },
    scripts: { helper1: first, helper: [done], main: [done] },
  });
  for (const name of names("helper", 4)) await launch(name);
  await waiting(3);
  const answer = session.send("@@main hello");
  await eventually(() => eventsOf("status_changed").filter(({ status }) => status === "waiting").length === 4);
  first.release();
  await answer;

  expect(server.requests.map(({ name }) => name)).toEqual(["helper1", "main", "helper2", "helper3", "helper4"]);
});

test("a cool-down of one model does not hold up another of the same provider", async () => {
  const { launch, finish, waiting } = await open({ scripts: { cooling: [limited(600)], other: [done] } });
  await launch("cooling");
  await waiting(1);

  expect(await finish("other", { model: "local/another" })).toMatchObject({ status: "completed" });
});

test("a waiting agent shows why and until when, and can be stopped", async () => {
  const { session, launch, waiting, eventsOf, model, server, home } = await open({
    scripts: { helper: [limited(600)] },
  });
  const before = Date.now();
  const { result } = await launch("helper");
  await waiting(1);

  expect(eventsOf("status_changed").at(-1)?.reason).toMatch(new RegExp(`rate limit.*${model}.*until \\d\\d:\\d\\d`));
  expect(stored(home, "status_changed").at(-1).waiting.until).toBeGreaterThanOrEqual(before + 600_000);
  expect(await session.command("/agents")).toMatch(/a1.*rate limit.*(\d+m|\d\d:\d\d)/);
  await session.command("/agents stop a1");
  expect(await result).toMatchObject({ status: "stopped" });
  expect(server.requests).toHaveLength(1);
});

test("agents that were already in line show a cool-down that starts while they wait", async () => {
  const first = held(limited(600));
  const { launch, waiting } = await open({ provider: { maxRequests: 1 }, scripts: { helper: first } });
  for (const name of names("helper", 3)) await launch(name);
  await waiting(2);
  first.release();
  await waiting(3);

  await expect
    .poll(async () => (await waiting(3)).map(({ reason }) => reason))
    .toEqual(Array(3).fill(expect.stringContaining("rate limit")));
});

test("headless, the wait is shown on stderr", async () => {
  const { run } = await openWorld({ scripts: { main: inTurn(limited(1), done) } });

  expect(await run(["-p", "@@main go"])).toEqual({
    code: 0,
    stdout: "done\n",
    stderr: expect.stringMatching(/waiting for the rate limit of local\/big.*\d/),
  });
});

test("neither timeout runs during a cool-down", async () => {
  const { finish } = await open({
    settings: { subagents: { timeout: "2s", inactivityTimeout: "2s" } },
    scripts: { helper: inTurn(limited(3), done) },
  });

  expect(await finish("helper")).toMatchObject({ status: "completed" });
});

test("a steer that arrives while an agent waits its turn is in the very next request", async () => {
  const first = held(done);
  const { session, server, launch, waiting } = await open({
    provider: { maxRequests: 1 },
    scripts: { first, helper: [done] },
  });
  await launch("first");
  const { ref, result } = await launch("helper");
  await waiting(1);
  await session.steer(ref, "Use tabs");
  first.release();
  await result;

  expect(server.from("helper").map(({ told }) => told)).toEqual([expect.stringContaining("Use tabs")]);
});

test("a server that refuses everything fails the fleet with that cause, without a storm", async () => {
  const { finish, server } = await open({ scripts: { helper: [limited(0)] } });
  const reports = await Promise.all(names("helper", 6).map((name) => finish(name)));

  expect(reports).toMatchObject(Array(6).fill({ status: "failed", reason: expect.stringContaining("rate limit") }));
  expect(server.requests.length).toBeLessThanOrEqual(24);
});

test("a wait of hours is not sat out: the agent fails and says how long", async () => {
  const { finish, server } = await open({ scripts: { helper: [limited(7200)] } });

  expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/rate limit.*2h/) });
  expect(server.requests).toHaveLength(1);
});
