// A worker is killed, frozen or stopped, and another goes on.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive } from "../support/processes.ts";
import { eventually } from "../support/wait.ts";
import { startWorker, WAIT_MS } from "./support/cluster.ts";
import { allReached, openAll, openScene } from "./support/scene.ts";
import { useStores } from "./support/stores.ts";
import { itemNames, MAP, STEP } from "./support/work.ts";

const givenUp = (item: number) => `m1.${item} was stopped, or has gone to another worker`;

describe.each(Object.entries(useStores()))("on %s", (_, openStore) => {
  test("the only worker is killed in requests, commands and checkpoints, and is started again later", async () => {
    const { starter, addWorker, temporal, store, work, holdCheckpoint, checkEnd, askersOf } = await openScene(
      await openStore(),
      8,
    );
    const command = work.holdCommand("w1-1");
    const holds = [
      work.holdRequest("w0", STEP.secondCommand),
      command,
      holdCheckpoint("before", 2, STEP.firstCommand, "call_started"),
      holdCheckpoint("after", 3, STEP.firstCommand, "call_started"),
      holdCheckpoint("before", 4, STEP.firstCommand, "call_ended"),
      holdCheckpoint("after", 5, STEP.firstCommand, "call_ended"),
      store.traps.hold("before", ({ position, status }) => position === 6 && "ending" in status),
      store.traps.hold("after", ({ position, status }) => position === 7 && "ending" in status),
    ];
    const worker = await addWorker({ slots: 8 });
    const map = starter.start(MAP);
    await allReached(holds);
    worker.kill();

    const [{ execution }] = await temporal.cli("workflow", "list");
    await eventually(async () => {
      const { pendingActivities } = await temporal.cli("workflow", "describe", "--workflow-id", execution.workflowId);
      return pendingActivities.every(({ attempt }) => attempt > 1);
    }, WAIT_MS);
    const { pid } = await command.reached;
    expect([isAlive(pid), map.child.exitCode]).toEqual([true, null]);
    await startWorker(worker, 8);
    expect([isAlive(pid), readdirSync(join(worker.home, ".flotilla", "workers")).length]).toEqual([false, 1]);

    // The command of w3 was about to start, which nobody can tell from its having started.
    await checkEnd(map, ["w1-1", "w3-1", "w4-1"]);
    expect(work.started().map(({ name }) => name)).not.toContain("w3-1");
    expect(askersOf(STEP.edit)).toEqual(itemNames(8));
    expect(askersOf(STEP.secondCommand)).toEqual(["w0", ...itemNames(8)]);
    expect(askersOf(STEP.answer).filter((name) => name === "w7")).toHaveLength(1);
  });

  /** Freezes a worker as one run waits for a reply, one for a command, and two for the checkpoint before a command. */
  async function freezeWorker() {
    const scene = await openScene(await openStore(), 4);
    const { starter, addWorker, work, holdCheckpoint } = scene;
    const holds = [
      work.holdRequest("w0", STEP.firstCommand),
      work.holdCommand("w1-1"),
      holdCheckpoint("before", 2, STEP.firstCommand, "call_started"),
      holdCheckpoint("after", 3, STEP.firstCommand, "call_started"),
    ];
    const frozen = await addWorker();
    const map = starter.start(MAP);
    await allReached(holds);
    frozen.kill("SIGSTOP");

    /** All that it waited for has come meanwhile. */
    async function wakeInVain() {
      // The drafts that it had begun in a folder are no keys.
      const keys = async () => (await scene.store.keys()).filter((key) => !basename(key).startsWith("."));
      const traces = async () => [await keys(), work.started(), frozen.server.requests.length];
      const before = await traces();
      openAll(holds);
      frozen.kill("SIGCONT");
      for (const item of holds.keys()) await expect.poll(() => frozen.process.stderr).toContain(givenUp(item));
      await expect.poll(traces, { timeout: 10_000 }).toEqual(before);
    }
    return { ...scene, map, wakeInVain };
  }

  test("a frozen worker that wakes while another has its runs writes nothing and starts nothing", async () => {
    const { addWorker, work, map, wakeInVain, checkEnd } = await freezeWorker();
    const answers = itemNames(4).map((name) => work.holdRequest(name, STEP.answer));
    await addWorker();
    await allReached(answers);
    await wakeInVain();
    openAll(answers);
    await checkEnd(map, ["w1-1", "w3-1"]);
  });

  test("a frozen worker that wakes once the store is clean leaves it clean and starts nothing", async () => {
    const { addWorker, map, wakeInVain, checkEnd } = await freezeWorker();
    await addWorker();
    await checkEnd(map, ["w1-1", "w3-1"]);
    await wakeInVain();
  });

  test("SIGTERM hands runs on at the end of their step, and the worker exits with 0", async () => {
    // So long that only a run which is handed on can go on in time.
    const { starter, addWorker, work, checkEnd, requests } = await openScene(await openStore(), 2, {
      lostAfter: "10m",
    });
    const holds = [work.holdRequest("w0", STEP.firstCommand), work.holdCommand("w1-1")];
    const first = await addWorker();
    const map = starter.start(MAP);
    await allReached(holds);
    first.kill("SIGTERM");
    await expect.poll(() => first.process.stderr).toContain("Handing on 2 runs");
    openAll(holds);
    expect((await first.process.exited).code).toBe(0);
    const ran = work.started().map(({ name }) => name);
    expect([ran.sort(), first.server.requests.length]).toEqual([["w0-1", "w1-1"], 4]);
    await addWorker();
    await checkEnd(map);
    expect(requests()).toHaveLength(8);
  });
});
