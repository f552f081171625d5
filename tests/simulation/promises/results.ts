// Promise 1: each result reaches its parent exactly once, with its true status. So does each steer reach its agent.
import { count, type Entry, type Fault, type Roster, type Run, replay, TAKEOVER } from "../history.ts";
import type { World } from "../world.ts";

const CAUSES: Record<Fault, RegExp> = {
  "rate limit": /rate limit/,
  overload: /overloaded/,
  "server error": /server failed/,
  outage: /server failed/,
  "empty reply": /empty/,
  stall: /silent/,
  "bad key": /key was refused/,
};

const MAP_RESULT = /^\[Flotilla\] Result of (m\d+) \(.*?\): (\w+)([\s\S]*?)^Used:/gm;

const labelsIn = (rows: string): string => (rows.match(/<reply \d+>/g) ?? []).join(" ");

export function* resultsArriveOnce({ history }: World): Generator<string> {
  const prompts = new Map<string, string>();
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "request") {
      prompts.set(entry.agent, entry.prompt);
      for (const { agent, run } of roster.runOf(entry.agent).after ?? []) {
        const earlier = roster.runs.filter((each) => each.agent === agent)[run - 1];
        if (earlier.ending?.status !== "completed" || !entry.prompt.includes(`> ${earlier.ending.result}`))
          yield `${roster.runOf(entry.agent).ref} started without the result of ${earlier.ref}`;
      }
    }
    // A parent that is cut short has no request left in which to read them, and the main agent has further turns.
    const isDone = entry.type === "run_ended" && entry.status === "completed" && !roster.runOf(entry.agent).isMap;
    if (isDone && (roster.runOf(entry.agent).parent || entry === history.findLast(({ type }) => type === "run_ended")))
      yield* compareResults(roster, entry.agent, prompts.get(entry.agent) ?? "");
  }
}

function* compareResults(roster: Roster, parent: string, prompt: string): Generator<string> {
  // The result of a map that the user starts is the user's.
  const runs = roster.runs.filter((run) => run.parent === parent && run.by !== "program");
  // After `/bg current`, what comes before the note is a copy of what another agent read.
  const own = prompt.split(TAKEOVER).at(-1) ?? "";
  const read = [...own.matchAll(/^\[Flotilla\] Result of (a\d+) \(.*?\): (\w+)[\s\S]*?^agent id:/gm)].map(
    ([text, ref, status]) => ({ ref, gist: `${status} ${/^> (<reply \d+>)/m.exec(text)?.[1] ?? null}` }),
  );
  for (const [, ref, status, rows] of own.matchAll(MAP_RESULT)) read.push({ ref, gist: `${status} ${labelsIn(rows)}` });
  for (const ref of new Set([...runs, ...read.filter(({ ref }) => ref.startsWith("m"))].map((each) => each.ref))) {
    const owed = runs.flatMap(({ ending, isMap, ...run }) =>
      run.ref === ref ? `${ending?.status} ${isMap ? labelsIn(ending?.result ?? "") : ending?.result}` : [],
    );
    const got = read.flatMap((result) => (result.ref === ref ? result.gist : []));
    if (String(owed.sort()) !== String(got.sort()))
      yield `${roster.runOf(parent).ref} was owed [${owed}] by ${ref}, and read [${got}]`;
  }
}

export function* statusesAreTrue({ history }: World): Generator<string> {
  const lastWords = new Map<Run, Entry>();
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "answered" || entry.type === "faulted") lastWords.set(roster.runOf(entry.agent), entry);
    if (entry.type !== "run_ended") continue;
    const run = roster.runOf(entry.agent);
    // `rowsAreTrue` looks at those.
    if (run.isMap) continue;
    const last = lastWords.get(run);
    const reason = entry.reason ?? "";
    const isTrue = {
      completed: last?.type === "answered" && last.reply.calls.length === 0 && last.reply.label === entry.result,
      // An outage is everyone's, and `outagesCostTime` looks at those.
      failed:
        entry.outage ||
        (last?.type === "faulted"
          ? CAUSES[last.fault].test(reason)
          : !last && /to start after|deadlock|outside the paths/.test(reason)),
      incomplete: /budget|limit of \d+ step|looping/.test(reason),
      stopped: /stopped|halted|parent \w+ ended/.test(reason),
    }[entry.status];
    if (!isTrue) yield `${run.ref} ended as ${entry.status} (${reason}), which is not what happened`;
  }
}

export function* steersArriveOnce({ history }: World): Generator<string> {
  const steers = new Map<Run, string[]>();
  const prompts = new Map<string, string>();
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "request") {
      prompts.set(entry.agent, entry.prompt);
      const read = entry.prompt.match(/^(> )?<(steer|finding) .*>$/gm) ?? [];
      if (new Set(read).size < read.length) yield `${roster.runOf(entry.agent).ref} read a message twice: ${read}`;
    }
    const run = "agent" in entry ? roster.runOf(entry.agent) : undefined;
    if (!run?.parent) continue;
    if (entry.type === "letter_queued" && (entry.letter.kind === "user" || entry.letter.kind === "steer"))
      steers.set(run, [...(steers.get(run) ?? []), entry.letter.text]);
    if (entry.type !== "run_ended" || entry.status !== "completed") continue;
    for (const steer of steers.get(run) ?? [])
      if (count(prompts.get(run.agent) ?? "", steer) === 0) yield `${run.ref} completed without reading ${steer}`;
  }
}
