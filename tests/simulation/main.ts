// Runs a range of seeds, and stops at the first that breaks a promise. `launch.mjs` gives it a process of its own.
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import type { Entry } from "./history.ts";
import { takeOverPlatform } from "./platform.ts";
import { breachesIn } from "./promises/index.ts";
import { User } from "./user.ts";
import { World } from "./world.ts";

const { first, count, traces } = JSON.parse(process.argv[2]);
const tally = new Map<string, number>();
const digest = createHash("sha256");
const uncaught: string[] = [];
process.on("unhandledRejection", (error: Error) => uncaught.push(`uncaught: ${error.stack}`));

async function simulate(seed: number): Promise<string[]> {
  const world = new World(seed);
  takeOverPlatform(world);
  const breaches = await world.clock
    .drive(new User(world).play())
    .then((hasFinished) => (hasFinished ? breachesIn(world) : ["promise 5: the fleet never finished"]))
    .catch((error) => [`thrown: ${error.stack}`]);
  for (const entry of world.history) {
    const line = lineOf(entry)
      .replaceAll(world.root, "")
      .replace(/workspace-\w+/g, "workspace")
      // It is a hash of text that may name the scratch folder.
      .replace(/,"fingerprint":"\w+"/, "");
    if (traces) console.log(line);
    digest.update(line);
    const topic = topicOf(entry);
    if (topic) tally.set(topic, (tally.get(topic) ?? 0) + 1);
  }
  rmSync(world.root, { recursive: true });
  return [...breaches, ...uncaught];
}

function lineOf({ at, type, ...details }: Entry): string {
  const isBulky = (key: string) => key === "prompt" || key === "request" || key === "definition";
  const time = new Date(at).toISOString().slice(11, 23);
  return `${time} ${type} ${JSON.stringify(details, (key, value) => (isBulky(key) ? undefined : value))}`;
}

/** What is counted, to show that the seeds reach it. */
function topicOf(entry: Entry): string | undefined {
  if (entry.type === "faulted") return entry.fault;
  if (entry.type === "run_ended" && entry.isCutShort) return "item cut short";
  if (entry.type === "status_changed" && /in a row/.test(entry.reason ?? "")) return "paused by failures";
  if (entry.type === "run_ended" && entry.outage) return "ended by an outage";
  if (entry.type === "run_ended" || (entry.type === "status_changed" && entry.status === "paused")) return entry.status;
  if (entry.type === "agent_created" && entry.depth > 0) return `depth ${entry.depth}`;
  if (entry.type === "item_started") return entry.earlier ? "item retried" : "item";
  if (entry.type === "question_asked" && entry.question.kind === "approval") return "consent asked";
  return ["request", "map_created", "crashed", "halted", "file_replaced", "clock_jumped", "probed"].includes(entry.type)
    ? entry.type
    : undefined;
}

/** Exiting at once would drop what the pipe has not taken yet. */
const exit = (code: number) => new Promise(() => process.stdout.write("", () => process.exit(code)));

for (let seed = first; seed < first + count; seed++) {
  const breaches = await simulate(seed);
  if (breaches.length > 0) {
    console.log(`Seed ${seed} failed:\n  ${breaches.join("\n  ")}\nRerun it with: npm run simulate -- --seed ${seed}`);
    await exit(1);
  }
  if (seed % 1000 === 0) console.log(`Passed up to seed ${seed}.`);
}
const totals = [...tally].sort().map(([topic, times]) => `${topic}: ${times}`);
console.log(`${count} passed, from seed ${first}. Digest ${digest.digest("hex").slice(0, 16)}.\n${totals.join(", ")}`);
await exit(0);
