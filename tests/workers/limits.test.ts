// A budget holds over all workers, and a rate limit slows them all.
import { expect, test } from "vitest";
import { jsonLines, numbers, TASK } from "../support/maps.ts";
import { gate } from "../support/wait.ts";
import { calling } from "../support/wired.ts";
import { openCluster } from "./support/cluster.ts";

const MAP = ["map", "--workers", "--items", "list.txt", "--out", "out.jsonl"];
const tokensIn = (requests) => requests.reduce((sum, { usage }) => sum + usage.input + usage.output, 0);
const looking = ({ step }) => (step < 2 ? calling(["list_dir", { path: ".", depth: step + 1 }]) : { text: "ok" });

test("a map keeps to its budget while its starter is off, and goes on after a top-up with no request repeated", async () => {
  const files = { "list.txt": numbers(24).join("\n") };
  const { starter, addWorker, requests, store } = await openCluster({ scripts: { w: looking }, files });
  const workers = await Promise.all([addWorker({ slots: 3 }), addWorker({ slots: 3 })]);
  await starter.run([...MAP, "--detach", "--budget-tokens", "50000", TASK]);
  await expect
    .poll(() => workers.map(({ process }) => process.stderr).join(), { timeout: 80_000 })
    .toContain("will go on later");
  const short = await starter.run(["map", "-c"]);
  expect([short.code, short.stderr]).toEqual([3, expect.stringContaining("its budget ran out")]);
  expect(tokensIn(requests())).toBeGreaterThan(44_000);
  expect(tokensIn(requests())).toBeLessThanOrEqual(50_000);
  expect(await store.keys()).toEqual([]);

  const { code, stdout } = await starter.run(["map", "-c", "--budget-tokens", "5m", "--json"]);
  const { inputTokens, outputTokens } = jsonLines(stdout).at(-1).usage;
  expect([code, requests().length, inputTokens + outputTokens]).toEqual([0, 72, tokensIn(requests())]);
});

test("agents share a budget in USD with their session, and use nearly all of it", async () => {
  const w = ({ step }) => calling(["search_files", { pattern: `word${step}` }]);
  const provider = { price: { input: 10, output: 10 } };
  const { addWorker, openLibrary, requests } = await openCluster({
    scripts: { w },
    provider,
    settings: { budget: { usd: 0.4 } },
  });
  await addWorker();
  const session = await openLibrary();
  const agents = await Promise.all(numbers(3).map((n) => session.delegate({ task: `@@w${n} go`, remote: true })));
  const ran = { status: "incomplete", reason: expect.stringContaining("USD budget ran out") };
  expect(await Promise.all(agents.map(({ result }) => result))).toMatchObject([ran, ran, ran]);
  const { costUsd } = (await session.settle()).usage;
  expect(costUsd).toBeCloseTo(tokensIn(requests()) / 100_000, 6);
  expect([costUsd > 0.35, costUsd <= 0.4]).toEqual([true, true]);
});

test("a rate limit that one worker meets holds the other too", async () => {
  const [limit, go] = [gate(), gate()];
  const times = { limited: 0, next: 0 };
  async function limited() {
    if (times.limited) return { text: "ok" };
    await limit.before(undefined)();
    times.limited = Date.now();
    return { fault: "rate-limit", retryAfterSeconds: 5 };
  }
  const other = [
    go.before(calling(["list_dir", {}])),
    () => Object.assign(times, { next: Date.now() }) && { text: "ok" },
  ];
  const { addWorker, openLibrary } = await openCluster({ scripts: { limited, other } });
  await Promise.all([addWorker({ slots: 1 }), addWorker({ slots: 1 })]);
  const session = await openLibrary();
  for (const name of ["limited", "other"]) await session.delegate({ task: `@@${name} go`, remote: true });
  await Promise.all([limit.reached, go.reached]);
  limit.open();
  await expect.poll(() => session.report().agents[0].reason).toContain("rate limit");
  go.open();
  const { agents } = await session.settle();
  expect(new Set(agents.map(({ status, worker }) => status === "completed" && worker)).size).toBe(2);
  expect(times.next - times.limited).toBeGreaterThan(4800);
});
