// The starter is killed, the workers go on, and the session is opened again.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { World } from "../soak/checks.ts";
import { count } from "../support/library.ts";
import { calling, delegating } from "../support/wired.ts";
import { allReached, openAll, openScene } from "./support/scene.ts";
import { useStores } from "./support/stores.ts";
import { MAP, STEP } from "./support/work.ts";

/** Runs the command until it has merged one of the agent's three files. */
async function dieInMerge({ cwd, env, start }: World, name: string, args: string[]) {
  const files = [`f/${name}-1.txt`, `f/${name}-2.txt`].map((path) => join(cwd, path));
  const own = env as NodeJS.ProcessEnv;
  const { NODE_OPTIONS = "" } = own;
  const preload = new URL(`support/die-at.mjs?${new URLSearchParams({ path: files[1] })}`, import.meta.url);
  own.NODE_OPTIONS = `${NODE_OPTIONS} --import=${preload}`;
  const { exited } = start(args);
  own.NODE_OPTIONS = NODE_OPTIONS;
  const { code, stderr } = await exited;
  expect([code, ...files.map(existsSync)], stderr).toEqual([null, true, false]);
}

describe.each(Object.entries(useStores()))("on %s", (_, openStore) => {
  test("one agent's starter is killed as it works, and again as it is merged", async () => {
    const main = [calling(delegating("w0", { remote: true, background: false })), { text: "Noted." }];
    const { starter, addWorker, store, work, requests, git } = await openScene(await openStore(), 1, {
      scripts: { main },
    });
    const command = work.holdCommand("w0-1");
    const worker = await addWorker();
    const first = starter.start(["-p", "go"]);
    await command.reached;
    first.child.kill("SIGKILL");
    await first.exited;
    command.open();
    await expect.poll(() => worker.process.stderr).toContain("a1 completed");
    await dieInMerge(starter, "w0", ["-c", "-p"]);

    const { agents } = await starter.json("-c");
    expect(agents).toMatchObject([{ status: "completed", files: ["f/w0-1.txt", "f/w0-2.txt", "f/w0.txt"] }]);
    work.check(starter, [agents[0].result]);
    const { told } = starter.from("main").at(-1);
    expect([count(told, agents[0].result), requests().length, await store.keys()]).toEqual([1, 4, []]);
    await starter.json("-c", "/agents undo a1");
    expect(git("status", "--short")).toBe("");
  });

  test("a map's starter is killed as it works, and twice as it is merged", async () => {
    const { starter, addWorker, work, checkEnd, requests, git } = await openScene(await openStore(), 6);
    const holds = [work.holdRequest("w1", STEP.secondCommand), work.holdCommand("w2-1")];
    const worker = await addWorker();
    const first = starter.start([...MAP, "--concurrency", "2"]);
    await allReached(holds);
    await expect.poll(() => starter.read("f/w0.txt")).toBe("a b\n");
    first.child.kill("SIGKILL");
    await first.exited;
    openAll(holds);
    await expect.poll(() => worker.process.stderr.match(/ completed /g)?.length).toBe(6);
    await dieInMerge(starter, "w3", ["map", "-c"]);
    // This time, it is the mending of that merge which is cut short.
    await dieInMerge(starter, "w3", ["map", "-c"]);

    await checkEnd(starter.start(["map", "-c"]));
    expect([requests().length, starter.server.requests]).toEqual([6 * 4, []]);
    await starter.json("-c", "/agents undo m1");
    expect(git("status", "--short", "f")).toBe("");
  });
});
