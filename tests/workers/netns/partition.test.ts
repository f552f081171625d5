// Workers that share nothing but a network with the starter. One loses its link, and stays alive and unaware.
import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { cliArgs } from "../../support/cli.ts";
import { jsonLines } from "../../support/maps.ts";
import { isAlive } from "../../support/processes.ts";
import { eventually } from "../../support/wait.ts";
import { WAIT_MS } from "../support/cluster.ts";
import { allReached, openAll, openScene } from "../support/scene.ts";
import { useStores } from "../support/stores.ts";
import { kill } from "../support/temporal.mjs";
import { itemNames, MAP, STEP } from "../support/work.ts";
import { openNetwork } from "./network.ts";

const { S3: openBucket } = useStores();

async function addIsolatedWorker({ temporal, store, addMachine }: Awaited<ReturnType<typeof openScene>>) {
  const network = openNetwork();
  const address = await network.expose(() => temporal.address.split(":")[1]);
  const bucket = await network.expose(() => new URL(store.env.AWS_ENDPOINT_URL).port);
  const model = await network.expose(() => new URL(machine.server.url).port);
  const machine = await addMachine({
    settings: { workers: { address } },
    provider: { baseUrl: `http://${model}/v1` },
    env: { AWS_ENDPOINT_URL: `http://${bucket}` },
  });
  const args = ["netns", "exec", network.name, process.execPath, ...cliArgs(), "worker", "--slots", "4"];
  const child = spawn("ip", args, { cwd: machine.cwd, env: machine.env, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => kill(child));
  const worker = { ...network, child, server: machine.server, log: "" };
  child.stderr.setEncoding("utf8").on("data", (text) => (worker.log += text));
  await expect.poll(() => worker.log).toContain("takes work");
  return worker;
}

test("a worker whose link is cut loses its runs, can do nothing with them once it is back, and takes new ones", async () => {
  expect([process.platform, process.getuid?.()], "network namespaces need root on Linux").toEqual(["linux", 0]);
  const scene = await openScene(await openBucket(), 4);
  const { starter, store, work, holdCheckpoint, checkEnd } = scene;
  const command = work.holdCommand("w1-1");
  const holds = [
    work.holdRequest("w0", STEP.firstCommand),
    command,
    holdCheckpoint("after", 2, STEP.firstCommand, "call_started"),
    work.holdRequest("w3", STEP.answer),
  ];
  const cutOff = await addIsolatedWorker(scene);
  const map = starter.start(MAP);
  await allReached(holds);
  const answers = itemNames(4).map((name) => work.holdRequest(name, STEP.answer));
  cutOff.cut();
  openAll(holds);
  const other = await addIsolatedWorker(scene);
  await allReached(answers);
  expect([isAlive(cutOff.child.pid), isAlive((await command.reached).pid)]).toEqual([true, false]);

  const traces = async () => [await store.keys(), work.started(), cutOff.server.requests.length];
  const before = await traces();
  cutOff.restore();
  await eventually(() => cutOff.log.match(/has gone to another worker/g)?.length === 4, WAIT_MS);
  expect(await traces(), "the keys, the commands and its requests").toEqual(before);
  openAll(answers);
  await checkEnd(map, ["w1-1", "w2-1"]);

  other.child.kill("SIGTERM");
  await expect.poll(() => other.child.exitCode).toBe(0);
  starter.write("list.txt", "9");
  starter.write("f/w9.txt", "a\n");
  expect((await starter.run(MAP.map((word) => word.replace("out.jsonl", "more.jsonl")))).code).toBe(0);
  expect([jsonLines(starter.read("more.jsonl"))[0].result, cutOff.server.from("w9").length]).toEqual([
    "w9, RAN w9-1, RAN w9-2",
    4,
  ]);
}, 300_000);
