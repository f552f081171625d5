// What the agents of the fault tests do, and what must come of it. Any edit or command would show if it were made twice.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { World } from "../../soak/checks.ts";
import { jsonLines, numbers, TASK } from "../../support/maps.ts";
import type { ModelRequest, Reply } from "../../support/servers/index.ts";
import { eventually, gate } from "../../support/wait.ts";
import { calling } from "../../support/wired.ts";
import { WAIT_MS } from "./cluster.ts";

export const MAP = ["map", "--workers", "--items", "list.txt", "--out", "out.jsonl", TASK];

/** What the reply to each request does. */
export const STEP = { edit: 0, firstCommand: 1, secondCommand: 2, answer: 3 };

export const itemNames = (count: number) => numbers(count).map((number) => `w${number}`);
const commandsOf = (name: string) => [`${name}-1`, `${name}-2`];

export type Work = ReturnType<typeof openWork>;

/** Item N is the agent wN. Its commands are named wN-1 and wN-2, and each lasts at least `commandSeconds`. */
export function openWork(count: number, { commandSeconds = 0, delayMs = 0 } = {}) {
  const names = itemNames(count);
  const folder = mkdtempSync(join(tmpdir(), "flotilla-commands-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const log = join(folder, "log");
  writeFileSync(log, "");
  const gates = new Map<string, () => Promise<void>>();
  const steps = new Map<string, number>();

  function command(name: string): Reply {
    const lines = [
      `echo ${name} $$ $PPID >> ${log}`,
      `echo ran >> f/${name}.txt`,
      `sleep ${commandSeconds}`,
      `while test -e ${folder}/${name}; do sleep 0.1; done`,
      `echo RAN ${name}`,
    ];
    return calling(["run_command", { command: lines.join("; ") }]);
  }

  /** The answer says what the agent was told, so a result shows the conversation that led to it. */
  function replyTo({ name, step, told }: ModelRequest): Reply {
    if (step === STEP.edit) return calling(["edit_file", { path: `f/${name}.txt`, old_text: "a", new_text: "a b" }]);
    if (step < STEP.answer) return command(`${name}-${step}`);
    return { text: [name, ...(told.match(/^RAN \S+|Outcome unknown|^Error.*/gm) ?? [])].join(", ") };
  }

  async function w(request: ModelRequest): Promise<Reply> {
    const key = `${request.name} ${request.step}`;
    const wait = gates.get(key);
    gates.delete(key);
    steps.set(request.name, request.step);
    await wait?.();
    return { ...replyTo(request), delayMs };
  }

  /** The commands that have started, in order. */
  const started = () =>
    [...readFileSync(log, "utf8").matchAll(/^(\S+) (\d+) (\d+)$/gm)].map(([, name, pid, parent]) => ({
      name,
      pid: Number(pid),
      parent: Number(parent),
    }));

  /** Holds up the next such request. */
  function holdRequest(name: string, step: number) {
    const { open, reached, before } = gate();
    gates.set(`${name} ${step}`, before(undefined));
    return { open, reached };
  }

  /** Keeps the command running, once it has made its change. */
  function holdCommand(name: string) {
    writeFileSync(join(folder, name), "");
    const reached = eventually(() => started().find((each) => each.name === name), 2 * WAIT_MS);
    // A test that has failed earlier no longer waits for it.
    reached.catch(() => {});
    return { open: () => rmSync(join(folder, name)), reached };
  }

  /** `unknown` names the commands whose worker was lost before it had stored their end. Their changes went with it. */
  function check({ cwd, read }: World, results: string[], unknown: string[] = []) {
    const outcomeOf = (each: string) => (unknown.includes(each) ? "Outcome unknown" : `RAN ${each}`);
    expect(results, "the results").toEqual(names.map((name) => [name, ...commandsOf(name).map(outcomeOf)].join(", ")));
    const ran = started().map(({ name }) => name);
    const finished = names.flatMap(commandsOf).filter((each) => !unknown.includes(each));
    expect(ran, "each command runs at most once").toEqual([...new Set(ran)]);
    expect(ran, "the commands that were seen to finish").toEqual(expect.arrayContaining(finished));
    const paths = names.flatMap((name) => [name, ...commandsOf(name)]).map((each) => `f/${each}.txt`);
    const present = paths.filter((path) => existsSync(join(cwd, path))).map((path) => [path, read(path)]);
    expect(Object.fromEntries(present), "the files").toEqual({
      ...Object.fromEntries(names.map((name) => [`f/${name}.txt`, "a b\n"])),
      ...Object.fromEntries(finished.map((each) => [`f/${each}.txt`, "ran\n"])),
    });
  }

  function checkMap(starter: World, unknown: string[] = []) {
    const rows = jsonLines(starter.read("out.jsonl"));
    expect(rows.map(({ item, status, reason }) => [item, reason ?? status])).toEqual(
      numbers(count).map((item) => [item, "completed"]),
    );
    const results = rows.map(({ result }) => result);
    check(starter, results, unknown);
  }

  const files = {
    "list.txt": numbers(count).join("\n"),
    ...Object.fromEntries(names.map((name) => [`f/${name}.txt`, "a\n"])),
  };
  const stepOf = (name: string) => steps.get(name);
  return { options: { scripts: { w }, files }, started, stepOf, holdRequest, holdCommand, check, checkMap };
}

/** Those that the rows of a map report, for a test that cannot know where its faults have landed. */
export const unknownIn = (starter: World) =>
  jsonLines(starter.read("out.jsonl")).flatMap(({ item, result }) =>
    commandsOf(`w${item}`).filter((each) => !String(result).includes(`RAN ${each}`)),
  );
