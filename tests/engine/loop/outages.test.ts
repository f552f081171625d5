// An outage costs time, not work. So does a process that stands still.

import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "flotilla-agents";
import { describe, expect, onTestFinished, test } from "vitest";
import { openWorld } from "../../support/cli.ts";
import { API_KEY, type ModelRequest, type Reply, type Scripts, startServer } from "../../support/servers/index.ts";
import { eventually, held, MINUTE, skippableClock } from "../../support/wait.ts";
import { calling, delegating, inTurn, names, openWired } from "../../support/wired.ts";

const look = calling(["list_dir", {}]);
const isProbe = ({ tools }: ModelRequest) => tools.length === 0;

describe("once a model has answered", () => {
  test("a server that is gone holds the fleet and its queue, says why, and fails nobody", async () => {
    const step = held(look);
    const { session, server, launch } = await openWired({
      settings: { subagents: { maxConcurrent: 3 } },
      scripts: { helper: [look, inTurn(step, look), { text: "done" }] },
    });
    const first = await launch("helper0");
    await step.reached;
    await server.down();
    const others = await Promise.all(names("helper", 7).map((name) => launch(name)));

    const waiting = {
      status: "waiting",
      reason: expect.stringMatching(/local\/big to come back .*ECONNREFUSED.*until/),
    };
    await eventually(() => {
      expect(session.report().agents).toMatchObject([
        ...Array(3).fill(waiting),
        ...Array(5).fill({ status: "queued" }),
      ]);
      return true;
    });
    await server.up();
    const reports = await Promise.all([first, ...others].map(({ result }) => result));
    expect(reports).toMatchObject(Array(8).fill({ status: "completed", steps: 3 }));
  });

  test("headless, stderr says once that it is out, and when it is back", async () => {
    const step = held(look);
    const { start, server } = await openWorld({ scripts: { main: [look, inTurn(step, { text: "In." })] } });
    const run = start(["-p", "@@main go"]);
    await step.reached;
    await server.down();
    await eventually(() => run.stderr.includes("to come back"));
    await server.up();

    expect(await run.exited).toMatchObject({ code: 0, stdout: "In.\n" });
    expect(run.stderr.match(/to come back.*|is back/g)).toEqual([
      expect.stringMatching(/ECONNREFUSED.*up to 1[45]m/),
      "is back",
    ]);
  });

  test("server errors are met by one probe at a time, and Retry-After is obeyed", async () => {
    const sent: number[] = [];
    let open = 0;
    let most = 0;
    async function helper({ name }: ModelRequest): Promise<Reply> {
      if (name === "helper0" || sent.push(Date.now()) > 3) return { text: "done" };
      most = Math.max(most, ++open);
      await sleep(50);
      open -= 1;
      return { fault: "server-error", retryAfterSeconds: sent.length === 2 ? 2 : undefined };
    }
    const { launch, finish, eventsOf } = await openWired({ scripts: { helper } });
    await finish("helper0");
    const first = await launch("helper1");
    await eventually(() => eventsOf("retrying").length > 0);
    const rest = await Promise.all(names("helper2", 5).map((name) => finish(name)));

    expect([await first.result, ...rest]).toMatchObject(Array(6).fill({ status: "completed" }));
    expect(most).toBe(1);
    expect((sent[2] ?? 0) - (sent[1] ?? 0)).toBeGreaterThanOrEqual(2000);
  });
});

describe("over minutes", () => {
  /** Skips time only while no request is under way. */
  async function pass(skip: (minutes: number) => Promise<unknown>, session: Session, isOver: () => unknown) {
    const from = Date.now();
    while (!isOver()) {
      const { status, agents } = session.report();
      if (![status, ...agents.map((agent) => agent.status)].includes("running")) await skip(0.005 * MINUTE);
      await sleep(1);
    }
    return Date.now() - from;
  }

  test("a request that fails while a minimal probe succeeds fails alone, after five tries", async () => {
    const skip = skippableClock();
    const { session, server, finish, launch, eventsOf } = await openWired({
      scripts: { fine: [{ text: "ok" }], poison: [{ fault: "server-error" }], main: [{ text: "OK" }] },
    });
    await finish("fine");
    const { result } = await launch("poison");
    await pass(skip, session, () => eventsOf("run_ended").length === 2);

    expect(await result).toMatchObject({ status: "failed", reason: expect.stringMatching(/HTTP 500.*gave up/) });
    expect([server.from("poison").length, server.requests.filter(isProbe).length]).toEqual([5, 1]);
  });

  test("bad requests that fill every slot are not taken for an outage", async () => {
    const skip = skippableClock();
    const { session, finish, launch, eventsOf } = await openWired({
      settings: { subagents: { maxConcurrent: 4, outageTimeout: "50s" } },
      scripts: { fine: [{ text: "ok" }], poison: [{ fault: "server-error" }], main: [{ text: "OK" }] },
    });
    await finish("fine0");
    const runs = await Promise.all([...names("poison", 4), "fine1"].map((name) => launch(name)));
    await pass(skip, session, () => eventsOf("run_ended").length === 6);

    expect(await Promise.all(runs.map(({ result }) => result))).toMatchObject([
      ...Array(4).fill({ status: "failed", reason: expect.stringContaining("gave up after") }),
      { status: "completed" },
    ]);
  });

  test("a lone agent outlasts five tries if the probe fails too", async () => {
    const skip = skippableClock();
    let isOut = false;
    const reply = (): Reply => (isOut ? { fault: "server-error" } : { text: "ok" });
    const { session, server, finish, launch, eventsOf } = await openWired({ scripts: { helper: reply, main: reply } });
    await finish("helper1");
    isOut = true;
    const { result } = await launch("helper2");
    await pass(skip, session, () => server.requests.filter(isProbe).length > 2);
    isOut = false;
    await pass(skip, session, () => eventsOf("run_ended").length === 2);

    expect(await result).toMatchObject({ status: "completed" });
  });

  async function withFallback(scripts: Scripts, settings: object = {}) {
    const spare = await startServer("compatible", { main: [{ text: "from the spare" }], helper: [{ text: "spared" }] });
    onTestFinished(() => spare.close());
    const providers = { spare: { baseUrl: spare.url, apiKey: API_KEY } };
    const fallback = ["nowhere/x", "spare/one"];
    return { spare, ...(await openWired({ scripts, settings: { providers, fallback, ...settings } })) };
  }

  test("the fallback takes over after a minute, for that turn only, and says so", async () => {
    const skip = skippableClock();
    const { session, server, spare, eventsOf } = await withFallback({ main: [{ text: "from the first" }] });
    await session.send("@@main one");
    await server.down();
    const turn = session.send("two");
    const waited = await pass(skip, session, () => spare.requests.length > 0);

    expect(waited).toBeGreaterThanOrEqual(60_000);
    expect(await turn).toMatchObject({ status: "completed", text: "from the spare" });
    expect(eventsOf("warning").at(-1)?.text).toMatch(/local\/big: .*goes on with spare\/one for this turn/);
    await server.up();
    await skip(0.3 * MINUTE);
    expect(await session.send("three")).toMatchObject({ text: "from the first" });
    expect(await session.command("/model")).toContain("Model: local/big");
  });

  test.each<[string, Reply]>([
    ["no credit", { fault: "no-credit" }],
    ["a limit of over a minute", { fault: "rate-limit", retryAfterSeconds: 90 }],
  ])("with %s a sub-agent falls back at once, and its report names the model", async (_, reply) => {
    const { finish, server } = await withFallback({ helper: [reply] });

    expect(await finish("helper")).toMatchObject({ status: "completed", model: "spare/one", result: "spared" });
    expect(server.requests).toHaveLength(1);
  });

  test("/model moves a request that waits for an outage", async () => {
    const { session, server, eventsOf } = await withFallback({ main: [{ text: "first" }] }, { fallback: [] });
    await session.send("@@main one");
    await server.down();
    const turn = session.send("two");
    await eventually(() => eventsOf("status_changed").some(({ reason }) => reason?.includes("to come back")));
    await session.command("/model spare/one");

    expect(await turn).toMatchObject({ text: "from the spare" });
  });

  test("a bad key does not fall back, nor does a USD budget to a model with no price", async () => {
    const { finish, spare } = await withFallback({ helper: [{ fault: "bad-key" }] });
    expect(await finish("helper")).toMatchObject({ status: "failed", model: "local/big" });

    const priced = await openWired({
      scripts: { helper: [{ fault: "no-credit" }] },
      provider: { price: { input: 1, output: 1 } },
      settings: { providers: { spare: { baseUrl: spare.url } }, fallback: ["spare/one"], budget: { usd: 1 } },
    });
    expect(await priced.finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/credit/) });
    expect(spare.requests).toEqual([]);
  });
});

describe("after outageTimeout", () => {
  const settings = { subagents: { outageTimeout: "1s", maxConcurrent: 2, maxFailures: 1 } };

  function scriptsOf(outage: { isOn: boolean }, afterwards: Reply = { text: "All in." }): Scripts {
    const failure: Reply = { fault: "server-error" };
    const team = [...names("helper", 5).map((name) => delegating(name)), delegating("last", { after: ["a5"] })];
    return {
      main: ({ step }) =>
        step === 0 ? calling(...team) : step === 1 ? { text: "Started." } : outage.isOn ? failure : afterwards,
      helper: ({ step }) => (step === 0 ? look : outage.isOn ? failure : { text: "done" }),
      last: [{ text: "done last" }],
    };
  }

  test("the command exits 1 with the cause, and -c finishes all of it without repeating a step", async () => {
    const outage = { isOn: true };
    const { json, server } = await openWorld({ settings, scripts: scriptsOf(outage) });

    const first = await json("@@main go");
    expect(first).toMatchObject({ code: 1, reason: expect.stringContaining("HTTP 500") });
    expect(first.stderr).toContain("flotilla -c -p");
    expect(first.agents).toMatchObject(Array(6).fill({ status: "failed" }));
    outage.isOn = false;
    const second = await json("-c");
    expect(second).toMatchObject({ code: 0, text: "All in.", agents: Array(6).fill({ status: "completed" }) });
    expect(server.from("helper").filter(({ step }) => step === 0)).toHaveLength(5);
  });

  test("in an open chat the next message takes it all up", async () => {
    const outage = { isOn: true };
    const { session } = await openWired({ settings, scripts: scriptsOf(outage) });

    expect(await session.send("@@main go")).toMatchObject({ status: "failed" });
    outage.isOn = false;
    expect(await session.send("go on")).toMatchObject({
      text: "All in.",
      agents: Array(6).fill({ status: "completed" }),
    });
  });

  test("the next message takes up none that the user has stopped", async () => {
    const outage = { isOn: true };
    const { session } = await openWired({ settings, scripts: scriptsOf(outage) });

    await session.send("@@main go");
    expect(await session.command("/agents stop all")).toContain("will not go on after the outage");
    outage.isOn = false;
    expect((await session.send("go on")).agents).toMatchObject(Array(6).fill({ status: "failed" }));
  });

  test("-c waits for a server that is still away, and with --model the agents move too", async () => {
    const outage = { isOn: true };
    const { json, server } = await openWorld({ settings, scripts: scriptsOf(outage) });
    await json("@@main go");

    expect(await json("-c")).toMatchObject({ code: 1, reason: expect.stringContaining("local/big") });
    expect(server.from("helper").length).toBeLessThan(15);
    outage.isOn = false;
    expect((await json("-c", "--model", "local/other")).agents).toMatchObject(
      Array(6).fill({ model: "local/other", status: "completed" }),
    );
  });

  test("a steer that was accepted meanwhile is read when its agent goes on", async () => {
    const outage = { isOn: true };
    const { session, server, eventsOf } = await openWired({ settings, scripts: scriptsOf(outage) });
    const turn = session.send("@@main go");
    await eventually(() => eventsOf("run_started").some(({ ref }) => ref === "a6"));
    await session.steer("a6", "Use tabs");
    await turn;
    outage.isOn = false;
    await session.send("go on");

    expect(server.from("last")[0]?.told).toContain("Use tabs");
  });

  test("those failures do not count toward maxFailures", async () => {
    const resume = ["delegate_task", { resume: "a1", task: "Again", background: false }] as const;
    const { session } = await openWired({
      settings,
      scripts: {
        main: [
          calling(delegating("helper", { background: false, model: "local/other" })),
          calling([...resume]),
          { text: "In." },
        ],
        helper: inTurn({ fault: "rate-limit", retryAfterSeconds: 600 }, { text: "done" }),
      },
    });

    expect((await session.send("@@main go")).agents).toMatchObject([{ status: "completed", model: "local/other" }]);
  });
});

test("time in which the process stood still counts toward no timeout, and not as work", async () => {
  const second = held(look);
  const { start, server, write } = await openWorld({
    settings: { subagents: { timeout: "3500ms", inactivityTimeout: "3s" }, permissions: { mode: "all" } },
    scripts: {
      main: [
        calling(delegating("thinker", { background: false }), delegating("runner", { background: false })),
        { text: "In." },
      ],
      thinker: [second, { text: "thought" }],
      runner: [
        calling(["run_command", { command: "until [ -e go ]; do sleep 0.05; done", timeout_seconds: 3 }]),
        { text: "ran" },
      ],
    },
  });
  const run = start(["--json", "-p", "@@main go"]);
  await second.reached;
  await eventually(() => run.stdout.includes('"tool":"run_command","label"'));
  run.child.kill("SIGSTOP");
  await sleep(4000);
  run.child.kill("SIGCONT");
  await sleep(100);
  second.release();
  write("go", "");

  const result = JSON.parse((await run.exited).stdout.trimEnd().split("\n").at(-1) ?? "");
  expect(result.agents).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  expect(server.from("runner")[1]?.latest).toContain("exit code 0");
  expect(server.from("thinker")).toHaveLength(2);
});
