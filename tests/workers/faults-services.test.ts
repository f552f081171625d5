// Temporal or the store goes away in the middle of a map, and comes back.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allReached, openAll, openScene } from "./support/scene.ts";
import { useStores } from "./support/stores.ts";
import { itemNames, MAP, STEP } from "./support/work.ts";

describe.each(Object.entries(useStores()))("on %s", (_, openStore) => {
  test("Temporal is restarted, and later loses all that it knew", async () => {
    const { root, starter, addWorker, temporal, work, checkEnd, askersOf } = await openScene(await openStore(), 6, {
      temporal: { persists: true },
    });
    const early = itemNames(2).map((name) => work.holdRequest(name, STEP.answer));
    const late = [work.holdRequest("w2", STEP.secondCommand), work.holdRequest("w3", STEP.firstCommand)];
    const worker = await addWorker({ slots: 2 });
    const map = starter.start([...MAP, "--concurrency", "2"]);
    await allReached(early);
    await temporal.down();
    // These finish unknown to Temporal. On a slow machine, the worker may first give them up for lack of it.
    openAll(early);
    await expect.poll(() => worker.process.stderr.match(/ completed |gone to another/g)?.length).toBe(2);
    await expect.poll(() => map.stderr).toMatch(/Temporal at \S+ cannot be reached .*Flotilla keeps trying/);
    await temporal.up();

    await allReached(late);
    await temporal.down();
    for (const name of readdirSync(root)) if (name.startsWith("temporal.db")) rmSync(join(root, name));
    await temporal.up();
    // The requests stay unanswered, so these runs go on only if a new workflow takes them over.
    await checkEnd(map);
    expect(askersOf(STEP.edit)).toEqual(itemNames(6));
    expect(askersOf(STEP.firstCommand)).toEqual([...itemNames(6), "w3"].sort());
  });

  test("the store refuses for a while, and no command starts meanwhile", async () => {
    const { starter, addWorker, store, work, checkEnd, requests } = await openScene(await openStore(), 3);
    const holds = [
      work.holdRequest("w0", STEP.firstCommand),
      work.holdCommand("w1-1"),
      work.holdRequest("w2", STEP.answer),
    ];
    const worker = await addWorker();
    const map = starter.start(MAP);
    await allReached(holds);
    const before = work.started();
    store.down();
    openAll(holds);
    for (const output of [worker.process, map])
      await expect.poll(() => output.stderr).toContain(`The store ${store.location} cannot be used`);
    const refused = await starter.run(MAP);
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("cannot be used")]);
    expect(work.started()).toEqual(before);
    store.up();
    await checkEnd(map);
    expect(requests()).toHaveLength(3 * 4);
  });
});
