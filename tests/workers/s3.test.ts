// The everyday work of a cluster whose store is a bucket, and what its checkpoints weigh.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { jsonLines, numbers } from "../support/maps.ts";
import { never } from "../support/wait.ts";
import { calling, delegating, inTurn } from "../support/wired.ts";
import { openCluster } from "./support/cluster.ts";
import { allReached, openAll, openScene } from "./support/scene.ts";
import { useStores } from "./support/stores.ts";
import { has } from "./support/traps.ts";
import { MAP, STEP } from "./support/work.ts";

const { S3: openBucket } = useStores();
const main = [calling(delegating("solo", { remote: true, background: false })), { text: "Noted." }];

/** Lines that do not compress to less than half. */
const noise = (seed: string, lines: number) =>
  numbers(lines).map((line) => createHash("sha256").update(`${seed} ${line}`).digest("hex"));

test("two workers share a map, and the starter, which asks no model, gets all their changes", async () => {
  const { starter, addWorker, work, checkEnd, requests } = await openScene(await openBucket(), 4);
  const workers = await Promise.all([addWorker({ slots: 1 }), addWorker({ slots: 1 })]);
  // Whoever takes the first item keeps it until the other has taken the second.
  const holds = [work.holdRequest("w0", STEP.edit), work.holdRequest("w1", STEP.edit)];
  const map = starter.start(MAP);
  await allReached(holds);
  openAll(holds);
  await checkEnd(map);
  const named = new Set(jsonLines(starter.read("out.jsonl")).map(({ worker }) => worker));
  expect(named).toEqual(new Set(workers.map(({ name }) => name)));
  expect([requests().length, starter.server.requests]).toEqual([4 * 4, []]);
});

test("the worker that takes over an agent finds the file that its command made", async () => {
  const solo = [
    calling(["run_command", { command: "echo SO-FAR >> notes.txt" }]),
    inTurn(never, calling(["read_file", { path: "notes.txt" }])),
    ({ latest }) => ({ text: `Found: ${latest}` }),
  ];
  const { starter, addWorker } = await openCluster({ scripts: { main, solo }, store: await openBucket() });
  const first = await addWorker();
  const ended = starter.json("go");
  await expect.poll(() => first.server.requests.length).toBe(2);
  first.kill();
  const { name, server } = await addWorker();
  expect((await ended).agents).toMatchObject([{ result: expect.stringContaining("SO-FAR"), worker: name }]);
  expect([starter.read("notes.txt"), server.requests.map(({ step }) => step)]).toEqual(["SO-FAR\n", [1, 2]]);
});

test("a map of more than a page of items is finished without its starter, and then collected", async () => {
  const items = numbers(105);
  const { starter, addWorker, requests, store } = await openCluster({
    scripts: { w: ({ name }) => ({ text: `I am ${name}` }) },
    files: { "list.txt": items.join("\n") },
    store: await openBucket(),
  });
  const worker = await addWorker();
  const first = starter.start([...MAP, "--agent", "answer"]);
  await expect.poll(() => requests().length).toBeGreaterThan(0);
  first.child.kill("SIGKILL");
  expect(requests().length).toBeLessThan(items.length);
  await expect.poll(() => worker.process.stderr.match(/ completed /g)?.length).toBe(items.length);
  expect((await starter.run(["map", "-c"])).code).toBe(0);
  expect(jsonLines(starter.read("out.jsonl")).map(({ result }) => result)).toEqual(items.map((n) => `I am w${n}`));
  expect([requests().length, await store.keys()]).toEqual([items.length, []]);
});

test("a checkpoint is as large as its change, however large the file or long the conversation", async () => {
  const lines = noise("large", 30_000);
  const edited = [100, 20_000];
  const solo = [
    ...edited.map((line) => calling(["edit_file", { path: "large.txt", old_text: lines[line], new_text: "CHANGED" }])),
    ...numbers(30).map((step) => ({
      text: noise(step, 60).join("\n"),
      ...calling(["read_file", { path: `small/${step}.txt` }]),
    })),
    { text: "done" },
  ];
  const small = Object.fromEntries(numbers(30).map((step) => [`small/${step}.txt`, step]));
  const store = await openBucket();
  const { starter, addWorker, requests } = await openCluster({
    scripts: { main, solo },
    files: { "large.txt": lines.join("\n"), ...small },
    store,
  });
  await addWorker();
  expect((await starter.json("go")).agents).toMatchObject([{ status: "completed", steps: solo.length }]);
  expect(starter.read("large.txt")).toBe(lines.map((line, at) => (edited.includes(at) ? "CHANGED" : line)).join("\n"));

  const { seen } = store.traps;
  const [ofEdits, ofReplies] = [seen.filter(({ pack }) => pack), seen.filter((each) => has(each, "replied"))];
  expect([ofEdits.length, ofReplies.length]).toEqual([edited.length, solo.length]);
  // The file has 2 MB, and each long reply 4 kB.
  expect(Math.max(...seen.map(({ bytes }) => bytes))).toBeLessThan(4000);
  expect(requests().at(-1).bytes).toBeGreaterThan(100_000);
});
