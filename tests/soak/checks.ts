// What must hold once a fleet or a map has finished, however often it was killed.

import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { NewEvent } from "../../src/protocol/index.ts";
import type { openWorld } from "../support/cli.ts";
import { eventually } from "../support/wait.ts";
import { COMMAND_LOG, FILES_AFTER, FILES_BEFORE, ITEMS, OUTPUT, parentOf, STEPS } from "./work.ts";

export type World = Awaited<ReturnType<typeof openWorld>>;

const count = (text: string, part: string) => text.split(part).length - 1;
const lastTold = ({ server }: World, name: string) => server.from(name).at(-1)?.told ?? "";

export function checkResults(world: World, events: NewEvent[]) {
  expect(world.server.violations, "requests that the model server refused").toEqual([]);
  const agents = events.flatMap((event) => (event.type === "agent_created" && event.name ? event : []));
  expect(agents.map(({ name }) => name).sort(), "the agents that were started").toEqual(Object.keys(STEPS).sort());
  for (const { agent, name = "" } of agents) {
    checkRun(world, events, agent, name);
    expect(count(lastTold(world, parentOf(name)), `RESULT-${name}`), `results of ${name} at its parent`).toBe(1);
  }
}

function checkRun(world: World, events: NewEvent[], agent: string, name: string) {
  const own = (type: NewEvent["type"]) =>
    events.filter((event) => event.type === type && "agent" in event && event.agent === agent);
  const ends = own("run_ended");
  expect(ends, `the end of ${name}: ${JSON.stringify(ends)}`).toMatchObject([{ status: "completed" }]);
  // Whether its server still runs when it answers depends on whether a kill has ended that.
  const reminders = own("message_added").filter(({ blocks }) => blocks.some(({ about }) => about === "jobs")).length;
  expect(reminders, `the times that ${name} was told of its jobs`).toBeLessThanOrEqual(1);
  expect(own("replied").length, `the steps of ${name}`).toBe(STEPS[name].length + 1 + reminders);
  expect(lastTold(world, name), `what ${name} was told`).not.toMatch(/^Error/m);
}

function rowsIn({ cwd, read }: World) {
  const text = existsSync(join(cwd, OUTPUT)) ? read(OUTPUT) : "";
  return text
    ? text
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line))
    : [];
}

export function checkOutputIsWhole(world: World) {
  const items = rowsIn(world).map(({ item }) => item);
  if (items.length > 0) expect(items, "the rows after a kill").toEqual(ITEMS);
}

export function checkItems(world: World, events: NewEvent[]) {
  expect(world.server.violations, "requests that the model server refused").toEqual([]);
  expect(world.server.from("main"), "requests of the main agent").toEqual([]);
  const starts = events.filter((event) => event.type === "item_started");
  const ends = events.filter((event) => event.type === "item_ended");
  for (const some of [starts, ends])
    expect(some.map(({ index }) => index).sort(), "the items that started and ended").toEqual([...ITEMS.keys()]);
  for (const { agent, index } of starts) {
    checkRun(world, events, agent, ITEMS[index]);
    const verdicts = events.filter((event) => event.type === "answer_judged").filter((each) => each.agent === agent);
    expect(new Set(verdicts.map(({ passed }) => passed)), `the check of ${ITEMS[index]}`).toEqual(new Set([true]));
  }
  const rows = rowsIn(world);
  expect(rows, "the output").toMatchObject(
    ITEMS.map((item, index) => ({ index, item, status: "completed", result: `RESULT-${item}` })),
  );
  for (const { item, files } of rows) {
    const edited = Object.keys(FILES_AFTER).filter((path) => path.startsWith(`${item}/`));
    expect(files, `the files in the row of ${item}`).toEqual(expect.arrayContaining(edited));
  }
}

/** Returns how many commands were cut short. */
export function checkCommands(world: World, agents: string[]): number {
  const ran = world.read(join(world.home, COMMAND_LOG)).trimEnd().split("\n");
  expect(ran, "each command runs at most once").toEqual([...new Set(ran)]);
  let cutShort = 0;
  for (const name of agents) {
    const told = lastTold(world, name);
    const finished = [...told.matchAll(/^RAN (\S+)/gm)].map(([, command]) => command);
    const unknown = count(told, "Outcome unknown");
    expect(ran, `the commands that ${name} saw finish`).toEqual(expect.arrayContaining(finished));
    expect(finished.length + count(told, "Started job") + unknown, `outcomes in: ${told}`).toBe(
      STEPS[name].flat().filter(([tool]) => tool === "run_command").length,
    );
    cutShort += unknown;
  }
  return cutShort;
}

function filesIn({ cwd, read }: World): [string, string][] {
  const paths = readdirSync(cwd, { recursive: true, encoding: "utf8" });
  return paths
    .filter((path) => !path.startsWith(".git/") && path !== OUTPUT && statSync(join(cwd, path)).isFile())
    .map((path) => [path, read(path)]);
}

export function checkFiles(world: World, events: NewEvent[]) {
  const isOfCommand = ([path]: string[]) => /command\d\.txt$/.test(path);
  const files = filesIn(world);
  expect(Object.fromEntries(files.filter((file) => !isOfCommand(file)))).toEqual(FILES_AFTER);
  const changed = files.filter((file) => isOfCommand(file) && file[1] !== "");
  const seen = events.flatMap((event) => (event.type === "changes_found" ? event.changes.map(({ path }) => path) : []));
  expect(
    changed.filter(([, text]) => text !== "ran\n"),
    "files that a command changed twice",
  ).toEqual([]);
  expect(seen.toSorted(), "the changes of commands that were seen").toEqual(changed.map(([path]) => path).sort());
}

export function checkTakenBack(world: World, events: NewEvent[], isRewind: boolean) {
  const batches = events.filter((event) => event.type === "batch_began" && event.batch.purpose !== "merge");
  expect(batches, "the rewinds and undos").toHaveLength(1);
  expect(events.filter(({ type }) => type === "rewound")).toHaveLength(isRewind ? 1 : 0);
  expect(Object.fromEntries(filesIn(world)), "the files once the work is taken back").toEqual(FILES_BEFORE);
}

/** Those that work in the world's scratch folder, where nothing else has a reason to be. */
export function processesIn({ cwd }: World): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`).startsWith(`${dirname(cwd)}/`);
      } catch {
        return false;
      }
    });
}

export async function checkProcesses(world: World) {
  await eventually(() => processesIn(world).length === 0, 3000).catch(() => {});
  expect(processesIn(world), "processes left").toEqual([]);
}
