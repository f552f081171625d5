// A failure names its true cause, costs a bounded number of requests, and touches nobody else.

import { readdirSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MODELS, openWorld } from "../../support/cli.ts";
import { serveHttp } from "../../support/http.ts";
import { type Reply, WIRES } from "../../support/servers/index.ts";
import { held } from "../../support/wait.ts";
import { billed, calling, delegating, inTurn, openWired, reading } from "../../support/wired.ts";

const MAX_ATTEMPTS = 6;
const write: Reply["calls"] = [["create_file", { path: "half.txt", content: "half" }]];

/** For what no model service would send. Resolves with its base URL. */
const rawServer = async (listener: RequestListener) => `${(await serveHttp(listener)).url}/v1`;

describe.each(WIRES)("on the %s wire", (wire) => {
  test.each([
    ["bad-key", /key/i],
    ["no-credit", /credit|quota/i],
    ["unknown-model", /model was not found/i],
  ] as const)("%s fails after one request, the parent is told why, and a sibling completes", async (fault, cause) => {
    const { session, server } = await openWired({
      wire,
      scripts: {
        main: [
          calling(delegating("doomed", { background: false }), delegating("sibling", { background: false })),
          { text: "Seen." },
        ],
        doomed: [{ fault }],
        sibling: [calling(["list_dir", {}]), { text: "fine" }],
      },
    });
    const { status, agents, usage } = await session.send("@@main go");

    expect(status).toBe("completed");
    expect(agents).toMatchObject([
      { status: "failed", result: null, steps: 0, reason: expect.stringMatching(cause) },
      { status: "completed", result: "fine" },
    ]);
    expect(agents[0]?.reason).toContain(MODELS[wire]);
    expect(server.from("doomed")).toHaveLength(1);
    expect(server.from("main")[1]?.latest).toContain(agents[0]?.reason);
    expect(usage).toMatchObject(billed(server.requests));
  });

  test.each([
    ["empty", {}, /empty/],
    ["only blank", { text: " \n" }, /empty/],
    ["only reasoning", { reasoning: "Hmm." }, /empty/],
    ["at the output limit", { fault: "length" }, /cut off at the output limit/],
    ["cut off", { fault: "cut" }, /cut off/],
  ] as const)("a reply that is always %s is retried, then fails with no result", async (_, reply, cause) => {
    const { server, finish } = await openWired({ wire, scripts: { helper: () => reply } });

    expect(await finish("helper")).toMatchObject({
      status: "failed",
      result: null,
      reason: expect.stringMatching(cause),
    });
    expect(server.requests.length).toBeGreaterThan(1);
    expect(server.requests.length).toBeLessThanOrEqual(MAX_ATTEMPTS);
  });

  test.each(["cut", "length"] as const)("a reply that ends in %s is void: its calls never run", async (fault) => {
    const helper = inTurn({ text: "half a thought", calls: write, fault }, { text: "whole" });
    const { server, finish, read } = await openWired({ wire, scripts: { helper } });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "whole", files: [], steps: 1 });
    expect(() => read("half.txt")).toThrow(/ENOENT/);
    expect(JSON.stringify(server.requests[1]?.body)).not.toContain("half a thought");
  });

  test("a task that overflows by itself fails after one request, and the next agent is not harmed", async () => {
    const { server, finish } = await openWired({
      wire,
      scripts: { doomed: [{ fault: "overflow" }], next: [{ text: "fine" }] },
    });

    const report = await finish("doomed", { context: "word ".repeat(10_000) });
    expect(report).toMatchObject({ status: "failed", reason: expect.stringMatching(/context window/) });
    expect(server.requests).toHaveLength(1);
    expect(await finish("next")).toMatchObject({ status: "completed" });
  });

  test("an overflow that the server reports leads to compaction, and the run goes on", async () => {
    const work = inTurn(calling(reading("a.txt")), { fault: "overflow" }, { text: "done" });
    const { server, finish, eventsOf } = await openWired({
      wire,
      files: { "a.txt": "alpha and more words\n".repeat(1500) },
      scripts: { helper: (request) => (request.tools.length > 0 ? work(request) : { text: "my notes" }) },
    });

    expect(await finish("helper")).toMatchObject({ status: "completed", result: "done" });
    expect(eventsOf("compacted")).toHaveLength(1);
    expect(server.requests.at(-1)?.bytes).toBeLessThan(server.requests[1]?.bytes ?? 0);
  });
});

// These spend their time in back-off and timeouts, so all wires go through them at once.
describe("on every wire", () => {
  test("a server error, or an error inside the stream, is retried and leaves no trace", async () => {
    const runs = WIRES.flatMap((wire) =>
      (["server-error", "overload", "error-in-stream"] as const).map(async (fault) => {
        const helper = inTurn({ fault }, { text: "whole" });
        const { server, finish, eventsOf } = await openWired({ wire, scripts: { helper } });

        expect(await finish("helper"), `${wire} ${fault}`).toMatchObject({ status: "completed", result: "whole" });
        expect(server.requests[1]?.body).toEqual(server.requests[0]?.body);
        expect(eventsOf("retrying")).toHaveLength(1);
      }),
    );
    await Promise.all(runs);
  });

  test("a server that keeps failing, or is down, is given up on and named", async () => {
    const failing = WIRES.map(async (wire) => {
      const { server, finish } = await openWired({ wire, scripts: { helper: [{ fault: "server-error" }] } });

      expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/HTTP 50\d/) });
      expect(server.requests.length).toBeLessThanOrEqual(MAX_ATTEMPTS);
    });
    const down = WIRES.map(async (wire) => {
      let attempts = 0;
      const baseUrl = await rawServer(({ socket }) => {
        attempts += 1;
        socket.destroy();
      });
      const { finish } = await openWired({ wire, provider: { baseUrl, contextWindow: 32_000 } });

      expect(await finish("helper")).toMatchObject({
        status: "failed",
        reason: expect.stringContaining(`connection to ${new URL(baseUrl).origin}`),
        usage: { inputTokens: 0, outputTokens: 0 },
      });
      expect(attempts).toBeLessThanOrEqual(MAX_ATTEMPTS);
    });
    await Promise.all([...failing, ...down]);
  });

  test("silence fails an agent and says for how long, while a stream that trickles for longer is left alone", async () => {
    const slowText = "word ".repeat(30).trim();
    const runs = WIRES.map(async (wire) => {
      const { server, finish } = await openWired({
        wire,
        provider: { maxRequests: 3 },
        settings: { subagents: { inactivityTimeout: "2s" } },
        scripts: { slow: [{ text: slowText, gapMs: 100 }], stalled: [{ fault: "stall" }], mute: held({}) },
      });
      const silent = { status: "failed", result: null, reason: expect.stringMatching(/silent for 2(\.0)?s/) };

      expect(await Promise.all(["slow", "stalled", "mute"].map((name) => finish(name))), wire).toMatchObject([
        { status: "completed", result: slowText },
        silent,
        silent,
      ]);
      // A hosted model that has written nothing may only have been thinking, so it is asked once more.
      const isHosted = wire !== "ollama" && wire !== "compatible";
      expect(["slow", "stalled", "mute"].map((name) => server.from(name).length)).toEqual([1, 1, isHosted ? 2 : 1]);
    });
    await Promise.all(runs);
  });
});

test("an overflow that compaction does not cure fails after a bounded number of requests", async () => {
  const { server, finish } = await openWired({
    wire: "openai",
    files: { "a.txt": "alpha\n" },
    scripts: { helper: inTurn(calling(reading("a.txt")), { fault: "overflow" }) },
  });

  expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/context window/) });
  expect(server.requests.length).toBeLessThanOrEqual(MAX_ATTEMPTS);
});

test("a call that Gemini could not parse is retried, and then named as the cause", async () => {
  const { server, finish } = await openWired({
    wire: "google",
    scripts: { helper: () => calling(["read_file", "{"]) },
  });

  expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringMatching(/malformed/i) });
  expect(server.requests.length).toBeGreaterThan(1);
});

test.each(WIRES)("on the %s wire, a web page in place of a reply points to the baseUrl", async (wire) => {
  const baseUrl = await rawServer((_, response) => {
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><title>Dashboard</title>");
  });
  const { finish } = await openWired({ wire, provider: { baseUrl } });

  expect(await finish("helper")).toMatchObject({ status: "failed", reason: expect.stringContaining("baseUrl") });
});

describe("the command line", () => {
  test("exits 1 with the cause when the main agent fails, and -c tries that turn again", async () => {
    const { run } = await openWorld({ scripts: { main: inTurn({ fault: "no-credit" }, { text: "Paid up." }) } });

    expect(await run(["-p", "@@main go"])).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(/no credit/) });
    expect(await run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Paid up.\n" });
  });

  test.each([
    ["anthropic", "near the start", 0],
    ["compatible", "near the start", 0],
    ["compatible", "where a long message is cut", 330],
  ] as const)("never shows or stores a key that a server echoes: %s, %s", async (wire, _, padding) => {
    const apiKey = `sk-made-up-${"0123456789abcdef".repeat(4)}`;
    let attempts = 0;
    const baseUrl = await rawServer((_, response) => {
      const error = { message: `${"x".repeat(padding)} Incorrect key: ${apiKey}` };
      response.writeHead(attempts++ === 0 ? 500 : 401).end(JSON.stringify({ error }));
    });
    const { run, home } = await openWorld({ wire, provider: { baseUrl, apiKey } });
    const { code, stdout, stderr } = await run(["--json", "-p", "@@main go"]);

    const stored = readdirSync(home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && entry.name !== "config.yaml")
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
    expect(code).toBe(1);
    expect(stderr).toContain("Incorrect key");
    expect([stdout, stderr, ...stored].join("\n").match(/sk-made-up-\w+/)?.[0]).toBeUndefined();
  });
});

test("a kept connection that the server has closed costs no attempt", async () => {
  const used = new WeakSet();
  let dropped = 0;
  const baseUrl = await rawServer((request, response) => {
    if (used.has(request.socket)) {
      dropped += 1;
      request.socket.resetAndDestroy();
      return;
    }
    used.add(request.socket);
    const chunk = { choices: [{ delta: { content: "hello" }, finish_reason: "stop" }] };
    request.resume().on("end", () => response.end(`data: ${JSON.stringify(chunk)}\n\n`));
  });
  const { session, eventsOf } = await openWired({ provider: { baseUrl } });
  for (const text of ["one", "two", "three"]) expect((await session.send(text)).text).toBe("hello");
  expect(dropped).toBeGreaterThan(0);
  expect(eventsOf("retrying")).toEqual([]);
});

test("a request that was accepted is counted, also if it is cut before its first word", async () => {
  const { finish } = await openWired({
    settings: { subagents: { inactivityTimeout: "1s" } },
    scripts: { thinker: [{ text: "", fault: "stall" }] },
  });
  const { status, usage } = await finish("thinker");
  expect([status, usage.inputTokens > 0, usage.outputTokens]).toEqual(["failed", true, 0]);
});
