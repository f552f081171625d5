// Turns the flags of `flotilla map` into a command, and puts the headless surface on its session.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { homeOf, joinOrOpen, latestSessionWithMap, MAX_ITEMS_MB, textLines, workspaceOf } from "../engine/index.ts";
import {
  agentOf,
  type Command,
  type FleetState,
  type JsonSchema,
  type MapRequest,
  misuse,
  runOf,
} from "../protocol/index.ts";
import { runMap } from "../surfaces/headless/index.ts";
import { parseAmount } from "../text/index.ts";
import { isRecord, messageOf } from "../util/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { err, out, readerGone, readStdin, status } from "./streams.ts";
import { tuneForMap } from "./v8-flags.ts";

type Text = "files" | "items" | "out" | "agent" | "schema" | "check" | "isolation";
type Count = "maxSteps" | "maxTokens" | "concurrency" | "first";
type Switch = "retry" | "workers" | "detach" | "stop";
type MapFlags = Partial<Record<Text | Count, string>> & { paths?: string[] } & Partial<Record<Switch, boolean>>;

const WITH_CONTINUE = ["out", "concurrency", "first", "retry", "maxSteps", "maxTokens", "workers", "detach", "stop"];

const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Returns the exit code. */
export async function map(flags: ChatFlags, own: MapFlags, words: readonly string[]): Promise<number> {
  const options = optionsOf(flags);
  const cwd = workspaceOf(options);
  const maxConcurrent = countIn(own, "concurrency");
  const commandFor = options.resume ? resumption(flags, own, words) : await start(own, words, cwd);
  const session = await joinOrOpen(
    {
      ...options,
      choices: { ...options.choices, ...(maxConcurrent && { maxConcurrent }) },
      resume: options.resume === true ? latestSessionWithMap(homeOf(options), cwd).id : options.resume,
      discardIfUnused: true,
      role: "script",
    },
    "servers",
  );
  tuneForMap();
  const interrupted = interruption();
  try {
    const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
    const { json = false } = flags;
    return await runMap(session, {
      commandFor,
      json,
      detaches: own.detach,
      interrupted,
      readerGone,
      out,
      err,
      status: isLive ? status : undefined,
    });
  } finally {
    await session.close();
  }
}

function resumption({ model }: ChatFlags, own: MapFlags, words: readonly string[]): (state: FleetState) => Command {
  const fixed =
    words.length > 0
      ? "a task"
      : Object.keys(own)
          .filter((name) => !WITH_CONTINUE.includes(name))
          .map(flagOf)[0];
  if (fixed)
    throw misuse(
      `A map that goes on keeps its items and task, so it cannot take ${fixed}. Leave out -c to start a new one.`,
    );
  if (own.stop && Object.keys(own).some((name) => name !== "stop" && name !== "workers"))
    throw misuse("--stop ends the map, so it takes no other option.");
  const limits = limitsIn(own);
  return (state) => {
    const map = state.mapIds.at(-1);
    if (!map) throw misuse("That session has no map.");
    if (own.stop) return { type: "input", text: `/map stop ${map}` };
    if ((own.workers || own.detach) && !runOf(agentOf(state, map)).remote)
      throw misuse(
        "That map runs on this machine, and cannot move to workers. Leave out -c to start a new one with --workers.",
      );
    return { type: "resume_map", map, ...limits, retry: own.retry, output: outputIn(own), model };
  };
}

async function start(own: MapFlags, words: readonly string[], cwd: string): Promise<() => Command> {
  const { files, items, agent, check, paths, isolation } = own;
  const [task] = words;
  const forLater = own.retry ? "--retry" : own.stop && "--stop";
  if (forLater) throw misuse(`${forLater} is for a map that has run: flotilla map -c ${forLater}`);
  if (own.detach && !own.workers) throw misuse("--detach leaves a map to workers, so it needs --workers.");
  if ((files === undefined) === (items === undefined))
    throw misuse("A map needs either --files <glob> or --items <file>. flotilla map --help lists the options.");
  if (!task?.trim()) throw misuse('A map needs a task, such as "Summarise {{item}}".');
  if (words.length > 1)
    throw misuse(`The task must be one argument, and there are ${words.length}. Put it in quotes, and the glob too.`);
  if (isolation !== undefined && isolation !== "worktree") throw misuse("--isolation takes only worktree.");
  const request: MapRequest = {
    task,
    glob: files,
    output: outputIn(own),
    agent,
    check,
    paths,
    isolation,
    remote: own.workers,
    outputSchema: own.schema === undefined ? undefined : schemaIn(resolve(cwd, own.schema)),
    ...limitsIn(own),
    ...(items === "-" ? { items: await pipedLines() } : { itemsFile: items }),
  };
  return () => ({ type: "map", request, from: "user" });
}

const outputIn = ({ out }: MapFlags): string | undefined => (out === "-" || out === "/dev/stdout" ? undefined : out);

const limitsIn = (own: MapFlags): Pick<MapRequest, "maxSteps" | "maxTokens" | "first"> => ({
  maxSteps: countIn(own, "maxSteps"),
  maxTokens: countIn(own, "maxTokens"),
  first: countIn(own, "first"),
});

function countIn(own: MapFlags, name: Count): number | undefined {
  const text = own[name];
  const count = text === undefined ? undefined : (parseAmount(text) ?? 0);
  if (count === undefined || (Number.isSafeInteger(count) && count > 0)) return count;
  throw misuse(`${flagOf(name)} takes a whole number above 0, and not "${text}".`);
}

async function pipedLines(): Promise<string[]> {
  const tooLong = `The piped input is larger than ${MAX_ITEMS_MB} MB, the most that a map takes. Split it.`;
  return textLines("The piped input", await readStdin(MAX_ITEMS_MB * 2 ** 20, tooLong));
}

function schemaIn(path: string): JsonSchema {
  try {
    const schema = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    if (isRecord(schema)) return schema;
    throw new Error("it is not an object");
  } catch (error) {
    throw misuse(`--schema takes a file with a JSON Schema, and ${path} is none: ${messageOf(error)}`);
  }
}
