// The same work on every wire. The servers refuse what the real services refuse, and any refusal fails the test.

import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { MODELS, openWorld } from "../../support/cli.ts";
import { count } from "../../support/library.ts";
import { API_KEY, type Reply, type Scripts, startServer, WIRES, type Wire } from "../../support/servers/index.ts";
import { held } from "../../support/wait.ts";
import { billed, calling, delegating, inTurn, names, openWired, reading } from "../../support/wired.ts";

const files = { "a.txt": "alpha\n", "b.txt": "beta\n" };
const thinking = (reply: Reply): Reply => ({ reasoning: "Let me think this over.", ...reply });

describe.each(WIRES)("on the %s wire", (wire) => {
  test("parallel sub-agents use tools, each result arrives once, and usage is what the server billed", async () => {
    const helpers = names("helper", 3);
    const { session, server, read } = await openWired({
      wire,
      files,
      scripts: {
        main: [thinking(calling(...helpers.map((name) => delegating(name)))), { text: "Noted." }],
        helper: [
          thinking({ text: "Reading both.", calls: [reading("a.txt"), reading("b.txt"), ["list_dir", {}]] }),
          ({ name }) => calling(["create_file", { path: `${name}.txt`, content: `by ${name} ✓` }]),
          ({ name }) => thinking({ text: `report of ${name}` }),
        ],
      },
    });
    const result = await session.send("@@main go");

    expect(result).toMatchObject({ status: "completed", text: "Noted.", usage: billed(server.requests) });
    for (const [index, name] of helpers.entries()) {
      expect(result.agents[index]).toMatchObject({
        status: "completed",
        model: MODELS[wire],
        files: [`${name}.txt`],
        steps: 3,
        usage: billed(server.from(name)),
      });
      expect(read(`${name}.txt`)).toBe(`by ${name} ✓`);
      expect(server.from(name)[1]?.latest).toMatch(/alpha.*beta/s);
      expect(count(server.from("main").at(-1)?.told ?? "", `report of ${name}`)).toBe(1);
    }
  });

  test("a foreground result answers its call, and a resumed agent has its conversation", async () => {
    const { session, server } = await openWired({
      wire,
      files,
      scripts: {
        main: [
          thinking(calling(delegating("helper", { background: false }))),
          calling(["delegate_task", { resume: "a1", task: "Now the second part", background: false }]),
          { text: "Both done." },
        ],
        helper: [thinking(calling(reading("a.txt"))), thinking({ text: "first report" }), { text: "second report" }],
      },
    });
    const result = await session.send("@@main go");

    expect(result).toMatchObject({ text: "Both done.", agents: [{ ref: "a1", result: "second report" }] });
    const [, first, second] = server.from("main");
    expect(first?.latest).toContain("first report");
    expect(second?.latest).toContain("second report");
    expect(second?.latest).not.toContain("first report");
    expect(server.from("helper")[2]?.told).toMatch(/do your part.*alpha.*Now the second part/s);
  });

  test("a steer sent during a step follows that step's tool results, once", async () => {
    const step = held(thinking(calling(reading("a.txt"), reading("b.txt"))));
    const { session, server, launch } = await openWired({
      wire,
      files,
      scripts: { helper: [step, calling(["list_dir", {}]), { text: "done" }] },
    });
    const { ref, result } = await launch("helper");
    await step.reached;
    await session.steer(ref, "Use tabs");
    step.release();

    expect(await result).toMatchObject({ status: "completed" });
    expect(server.requests[1]?.latest).toMatch(/alpha.*beta.*Use tabs/s);
    expect(count(server.requests[2]?.told ?? "", "Use tabs")).toBe(1);
  });

  test("reasoning is sent back with its tool calls, and stays out of the result", async () => {
    const { server, finish } = await openWired({
      wire,
      files,
      scripts: {
        helper: [
          { reasoning: "A private thought.", calls: [reading("a.txt")] },
          { reasoning: "", calls: [reading("b.txt")] },
          thinking({ text: "done" }),
        ],
      },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    const sentBack = wire === "google" ? "thoughtSignature" : "A private thought.";
    expect(JSON.stringify(server.requests[2]?.body)).toContain(sentBack);
    expect(JSON.stringify(server.requests[2]?.body)).not.toContain("skip_thought_signature_validator");
  });

  test("blank text, odd call ids, unknown tools and bad arguments leave a history that the service accepts", async () => {
    const { server, finish } = await openWired({
      wire,
      files,
      scripts: {
        helper: [
          thinking({ text: " \n", calls: [reading("a.txt"), reading("b.txt")], callId: "functions.read_file:0" }),
          { calls: [["no.such tool", {}]], callId: "same" },
          // Gemini sends arguments as an object, so they cannot be broken JSON.
          { calls: [["read_file", wire === "google" ? { path: 7 } : '{"path": "a.t']], callId: "same" },
          { text: "done" },
        ],
      },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", steps: 4 });
    expect(server.requests.slice(1).map(({ latest }) => latest)).toEqual([
      expect.stringMatching(/alpha.*beta/s),
      expect.stringMatching(/Error.*read_file/s),
      expect.stringContaining("Error"),
    ]);
  });

  test("at the step limit an agent gets one more request to report, and can be resumed after it", async () => {
    const { server, finish, session } = await openWired({
      wire,
      files,
      scripts: {
        helper: [
          thinking(calling(reading("a.txt"))),
          thinking(calling(reading("b.txt"))),
          thinking({ text: "what I have so far" }),
          { text: "the rest" },
        ],
      },
    });

    expect(await finish("helper", { maxSteps: 2 })).toMatchObject({
      status: "incomplete",
      reason: expect.stringMatching(/step/),
      result: "what I have so far",
    });
    expect(server.requests).toHaveLength(3);
    expect(server.requests[2]?.tools).toEqual(server.requests[0]?.tools);
    const resumed = await session.delegate({ resume: "a1", task: "Go on" });
    expect(await resumed.result).toMatchObject({ status: "completed", result: "the rest" });
  });

  test("a run that outgrows its window is compacted, finishes, and is billed for the summaries too", async () => {
    const pages = names("page", 8);
    const work = inTurn(...pages.map((page) => thinking(calling(reading(page)))), { text: "all read" });
    const { server, finish, eventsOf } = await openWired({
      wire,
      provider: { contextWindow: 8000 },
      files: Object.fromEntries(pages.map((page) => [page, `some words of ${page}\n`.repeat(200)])),
      scripts: { helper: (request) => (request.tools.length > 0 ? work(request) : thinking({ text: "my notes" })) },
    });

    const report = await finish("helper");
    expect(report).toMatchObject({ status: "completed", result: "all read", usage: billed(server.requests) });
    expect(eventsOf("compacted")).not.toEqual([]);
    expect(server.requests.at(-1)?.told).toMatch(/@@helper do your part.*my notes/s);
    expect(Math.max(...server.requests.map(({ usage }) => usage.input))).toBeLessThan(8000);
  });

  test("after kill -9, -c goes on from the last finished step", async () => {
    const lastStep = held({ text: "never heard" });
    const { start, json, server } = await openWorld({
      wire,
      files,
      scripts: {
        main: [thinking(calling(delegating("helper", { background: false }))), { text: "Finished." }],
        helper: [thinking(calling(reading("a.txt"))), inTurn(lastStep, { text: "the report" })],
      },
    });
    const first = start(["-p", "@@main go"]);
    await lastStep.reached;
    first.child.kill("SIGKILL");
    await first.exited;

    expect(await json("-c")).toMatchObject({ code: 0, text: "Finished.", agents: [{ result: "the report" }] });
    expect(server.from("helper").map(({ step }) => step)).toEqual([0, 1, 1]);
    expect(server.from("main").map(({ told }) => count(told, "the report"))).toEqual([0, 1]);
  });
});

test("Ollama cannot be told to call no tools, so a call in the last report is dropped", async () => {
  const { finish } = await openWired({
    wire: "ollama",
    files,
    scripts: { helper: [calling(reading("a.txt")), { text: "so far", calls: [["delete_file", { path: "a.txt" }]] }] },
  });

  expect(await finish("helper", { maxSteps: 1 })).toMatchObject({ status: "incomplete", result: "so far", files: [] });
});

describe("a change of provider in mid-session", () => {
  const scripts: Scripts = {
    main: ({ step }) =>
      thinking(step % 2 === 0 ? calling(reading("a.txt"), reading("b.txt")) : { text: `turn ${step}` }),
  };

  async function providerFor(wire: Wire) {
    const server = await startServer(wire, scripts);
    onTestFinished(() => server.close());
    const settings = { baseUrl: server.url, apiKey: API_KEY };
    return { server, entry: [MODELS[wire].split("/")[0], settings] as const };
  }

  test("-c --model carries one conversation through every provider, and back to the first", async () => {
    const providers = await Promise.all(WIRES.map(providerFor));
    const { json, write, home } = await openWorld({ files });
    const settings = { providers: Object.fromEntries(providers.map(({ entry }) => entry)) };
    write(join(home, ".flotilla", "config.yaml"), stringify(settings));

    for (const [turn, wire] of [...WIRES, "anthropic" as const].entries()) {
      const result = await json(...(turn > 0 ? ["-c"] : []), "--model", MODELS[wire], `@@main question ${turn}`);
      expect(providers.flatMap(({ server }) => server.violations)).toEqual([]);
      expect(result).toMatchObject({ code: 0, text: `turn ${2 * turn + 1}` });
      expect(providers[turn % WIRES.length]?.server.requests.at(-1)?.told).toContain(`question ${turn}`);
    }
  });

  test.each(WIRES)("a turn that began on %s can be finished on any other", async (wire) => {
    const others = await Promise.all(WIRES.filter((other) => other !== wire).map(providerFor));
    const { session, finish } = await openWired({
      wire,
      files,
      settings: { providers: Object.fromEntries(others.map(({ entry }) => entry)) },
      scripts: { main: [thinking(calling(reading("a.txt"), reading("b.txt"))), { fault: "no-credit" }] },
    });

    for (const other of WIRES.filter((each) => each !== wire)) {
      const { id, status } = await finish("main");
      expect(status).toBe("failed");
      const { result } = await session.delegate({ resume: id, task: "Go on", model: MODELS[other] });
      expect(await result).toMatchObject({ status: "completed", model: MODELS[other], result: "turn 1" });
    }
    expect(others.flatMap(({ server }) => server.violations)).toEqual([]);
  });
});
