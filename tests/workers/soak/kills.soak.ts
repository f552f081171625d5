// Kills, freezes and stops three workers again and again while they work through maps.
import { expect, inject, test } from "vitest";
import { checkProcesses } from "../../soak/checks.ts";
import { eventually } from "../../support/wait.ts";
import { openCluster } from "../support/cluster.ts";
import { type FaultyStore, useStores } from "../support/stores.ts";
import { MAP, openWork, unknownIn } from "../support/work.ts";
import { aim, type Blow, drawBlows, LOST_AFTER_MS, SLOTS, strike, WORKERS } from "./blows.ts";

const [kills, seed] = [inject("kills"), inject("seed")];
const ITEMS = 60;
const HUNG_MS = 300_000;

const stores = Object.entries(useStores());
const blows = drawBlows(kills, seed);

/** Takes one map to its end, and returns how many of its commands were cut short. */
async function runMap(store: FaultyStore, landed: Blow[]): Promise<number> {
  const work = openWork(ITEMS, { commandSeconds: 0.2, delayMs: 50 });
  const { starter, addWorker, temporal } = await openCluster({
    ...work.options,
    store,
    lostAfter: `${LOST_AFTER_MS / 1000}s`,
  });
  // A blow waits only for its own victim, so several workers can be away at once.
  const workers = Array.from({ length: WORKERS }, () => addWorker({ slots: SLOTS }));
  await Promise.all(workers);
  const map = starter.start(MAP);
  const isOn = () => map.child.exitCode === null;
  await eventually(() => work.started().length > 0 || !isOn(), HUNG_MS);
  while (landed.length < kills && isOn()) {
    const blow = blows[landed.length];
    const worker = await workers[blow.victim];
    if (!(await aim(blow, worker, work)) || !isOn()) continue;
    workers[blow.victim] = strike(blow, worker);
    landed.push(blow);
  }
  await eventually(() => !isOn(), HUNG_MS);
  const { code, stderr } = await map.exited;
  expect(code, stderr).toBe(0);

  for (const worker of await Promise.all(workers)) {
    worker.kill("SIGTERM");
    expect((await worker.process.exited).code, worker.process.stderr).toBe(0);
    expect(worker.server.violations, "requests that the model server refused").toEqual([]);
    await checkProcesses(worker);
  }
  await temporal.down();
  const unknown = unknownIn(starter);
  work.checkMap(starter, unknown);
  expect(await store.keys(), "what is left in the store").toEqual([]);
  return unknown.length;
}

test(`${kills} kills with seed ${seed} lose nothing, double nothing and leave nothing`, { timeout: 0 }, async () => {
  expect(process.platform, "the soak finds processes through /proc").toBe("linux");
  const landed: Blow[] = [];
  for (let round = 0; landed.length < kills; round++) {
    const [name, openStore] = stores[round % stores.length];
    const cutShort = await runMap(await openStore(), landed);
    console.log(`The map on ${name} is right, with ${cutShort} commands cut short. Kills so far: ${landed.length}`);
  }
  for (const names of [landed.map(({ signal }) => signal), landed.map(({ moment }) => moment)]) {
    const tally = [...new Set(names)].map((name) => `${name} ${names.filter((each) => each === name).length}`);
    console.log(`Kills: ${tally.sort().join(", ")}`);
  }
});
