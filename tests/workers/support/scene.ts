// A cluster with the fault tests' work, and a store that can be made to fail.
import { expect } from "vitest";
import { type ClusterOptions, openCluster } from "./cluster.ts";
import type { FaultyStore } from "./stores.ts";
import { has, type Side } from "./traps.ts";
import { openWork } from "./work.ts";

export async function openScene(store: FaultyStore, items: number, { scripts, ...more }: ClusterOptions = {}) {
  const work = openWork(items);
  const cluster = await openCluster({
    ...work.options,
    ...more,
    scripts: { ...work.options.scripts, ...scripts },
    store,
  });

  /** Holds up the item's first checkpoint with such an event, from the request of that step on. */
  const holdCheckpoint = (side: Side, item: number, step: number, type: string) =>
    store.traps.hold(side, (each) => each.position === item && work.stepOf(`w${item}`) >= step && has(each, type));

  /** What must hold once the starter of the map has ended. */
  async function checkEnd(map: { exited: Promise<{ code: number; stderr: string }> }, unknown: string[] = []) {
    const { code, stderr } = await map.exited;
    expect(code, stderr).toBe(0);
    work.checkMap(cluster.starter, unknown);
    expect(await store.keys(), "what is left in the store").toEqual([]);
  }

  /** The names of the agents that have asked for that step, once for each time. */
  const askersOf = (step: number) =>
    cluster
      .requests()
      .flatMap((request) => (request.step === step ? request.name : []))
      .sort();

  return { ...cluster, store, work, holdCheckpoint, checkEnd, askersOf };
}

export const allReached = (holds: { reached: Promise<unknown> }[]) => Promise.all(holds.map(({ reached }) => reached));

export function openAll(holds: { open(): void }[]) {
  for (const { open } of holds) open();
}
