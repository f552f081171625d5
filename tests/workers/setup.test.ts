// What is wrong with a cluster is said, with the way out.
import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";
import { numbers, TASK } from "../support/maps.ts";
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
    .toContain(`does not find the work in its store, ${root}. Give it the same workers.store`);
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
