// What is wrong with a cluster is said, with the way out.
import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { jsonLines, numbers, TASK } from "../support/maps.ts";
import { openCluster } from "./support/cluster.ts";

const MAP = ["map", "--workers", "--items", "list.txt", TASK];
const options = { scripts: { w: [{ text: "ok" }], main: [{ text: "ok" }] }, files: { "list.txt": "1\n2" } };

test("a missing store, Temporal or SDK is said by a starter, a worker and doctor", async () => {
  const { starter, store, temporal } = await openCluster(options);
  async function expectAllToSay(text: RegExp) {
    const runs = await Promise.all([MAP, ["worker"], ["doctor"]].map((args) => starter.run(args)));
    expect(runs.map(({ code }) => code)).toEqual([2, 1, 1]);
    for (const { stdout, stderr } of runs) expect(stdout + stderr).toMatch(text);
  }
  await temporal.down();
  await expectAllToSay(/Temporal at 127.0.0.1:\d+ cannot be reached .*temporal server start-dev/);
  await temporal.up();
  rmSync(store.location, { recursive: true });
  await expectAllToSay(/The store \S+ cannot be used \(it does not exist\). Create or mount/);
  rmSync(join(starter.home, ".flotilla", "runtime"));
  await expectAllToSay(/Run flotilla worker --install/);
});

test("a queue with no worker warns, the map waits for one, and doctor names it", async () => {
  const { starter, addWorker } = await openCluster(options);
  expect((await starter.run(["doctor"])).stdout).toMatch(
    /✓ Store .*\n✓ Temporal .*\n! Workers +No worker is on the queue flotilla/,
  );
  const waiting = starter.start(MAP);
  await expect.poll(() => waiting.stderr).toContain("No worker is on the queue flotilla, so the work waits");
  const { name } = await addWorker();
  expect((await waiting.exited).code).toBe(0);
  expect((await starter.run(["doctor"])).stdout).toContain(`1 on the queue flotilla, with 4 slots: ${name}`);
});

test("a worker without the model ends work that no other can take, and otherwise leaves it to the others", async () => {
  const { starter, addWorker } = await openCluster(options);
  const waiting = starter.start(MAP);
  await expect.poll(() => waiting.stderr).toContain("No worker");
  const unfit = await addWorker({ wire: "anthropic" });
  const why = `The worker ${unfit.name} does not have the model local/big. Give it the provider local`;
  expect(await waiting.exited).toMatchObject({ code: 3, stderr: expect.stringContaining(why) });
  expect(await starter.run(MAP)).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
  await addWorker();
  expect([(await starter.run(["map", "-c"])).code, unfit.server.requests]).toEqual([0, []]);
});

test("a worker with another store says so to the starter", async () => {
  const { root, starter, addWorker } = await openCluster(options);
  await addWorker({ settings: { workers: { store: root } } });
  const waiting = starter.start(MAP);
  await expect
    .poll(() => waiting.stderr)
    .toContain(`does not find the work in its store, ${root}. Give it and the starter the same workers.store`);
});

test("options that do not go together are refused", async () => {
  const { run } = await openWorld(options);
  const refusals = [
    [["map", "--items", "list.txt", "--detach", TASK], "--detach leaves a map to workers, so it needs --workers"],
    [["map", "--items", "list.txt", "--stop", TASK], "--stop is for a map that has run"],
    [["map", "-c", "--stop", "--retry"], "--stop ends the map, so it takes no other option"],
    [["worker", "--slots", "0"], "--slots takes a whole number from 1"],
    [["worker", "--model", "local/big"], "are the starter's to choose"],
  ] as const;
  for (const [args, text] of refusals)
    expect(await run([...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(text) });
});

test("a workspace past 500 MB is refused before any upload", async () => {
  const { starter, store } = await openCluster(options);
  for (const name of numbers(32)) {
    starter.write(name, "");
    truncateSync(join(starter.cwd, name), 16 * 2 ** 20);
  }
  expect(await starter.run(MAP)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has 512 MB of files, and workers take at most 500 MB"),
  });
  expect(await store.keys()).toEqual([]);
});

test("a worker with a bad key fails a run only if it is alone, and otherwise leaves the map to the others", async () => {
  const files = { "list.txt": numbers(12).join("\n") };
  const { starter, addWorker, openLibrary } = await openCluster({
    scripts: { w: [{ text: "ok", delayMs: 300 }] },
    files,
  });
  const bad = await addWorker({ provider: { apiKey: "wrong" }, slots: 8 });
  const { reason } = await (await (await openLibrary()).delegate({ task: "@@w go", agent: "answer", remote: true }))
    .result;
  expect(reason).toMatch(new RegExp(`on the worker ${bad.name}.*key was refused`));
  const good = await addWorker();
  const { code } = await starter.run([
    "map",
    "--workers",
    "--agent",
    "answer",
    "--items",
    "list.txt",
    "--out",
    "o.jsonl",
    TASK,
  ]);
  expect([code, jsonLines(starter.read("o.jsonl")).map(({ worker }) => worker)]).toEqual([
    0,
    Array(12).fill(good.name),
  ]);
});

test("a map that is left on a queue with no worker says so, also once the setting is corrected", async () => {
  const { starter, addWorker } = await openCluster({ scripts: { w: [{ text: "ok" }] }, files: { "list.txt": "1" } });
  const path = `${starter.home}/.flotilla/config.yaml`;
  const settings = starter.read(path);
  starter.write(path, settings.replace("workers:\n", "workers:\n  queue: flotila\n"));
  const left = await starter.run(["map", "--workers", "--detach", "--items", "list.txt", "--out", "o.jsonl", TASK]);
  expect([left.code, left.stderr]).toEqual([0, expect.stringContaining("No worker is on the queue flotila")]);
  starter.write(path, settings);
  await addWorker();
  const waiting = starter.start(["map", "-c"]);
  await expect.poll(() => waiting.stderr).toMatch(/queue flotila.*flotilla map -c --stop/);
  waiting.child.kill("SIGTERM");
  await waiting.exited;
  await starter.run(["map", "-c", "--stop"]);
  expect((await starter.run(["map", "-c"])).code).toBe(0);
});

test("a setup that fails is quoted with its first error, and not only its end", async () => {
  const settings = { worktree: { setup: "echo fetching; echo 'error: no lock file'; seq 500; exit 1" } };
  const { addWorker, openLibrary } = await openCluster({ settings, files: { a: "a" } });
  await addWorker();
  const { reason } = await (await (await openLibrary()).delegate({ task: "@@w go", remote: true })).result;
  expect(reason).toMatch(/It said: error: no lock file 1 2 .* … .* 500/);
});
