// The promises as they hold for a map: no item is lost, doubled or run past a limit.
import { isDeepStrictEqual } from "node:util";
import type { Ending, ItemOutcome } from "../../../src/protocol/index.ts";
import { type Entry, type Roster, replay } from "../history.ts";
import type { List } from "../lists.ts";
import type { World } from "../world.ts";

const MAX_FAILURES_IN_A_ROW = 10;
/** Why a map ends that nothing has cut short. */
const OWN_REASONS = /did not complete|only the first|did not want the rest|maxPerTurn/;

interface Item {
  agent: string;
  ref: string;
  /** Those of all its tries, as the journal has them: a reply that is broken off counts by an estimate. */
  tokens: number;
  files: Set<string>;
  /** What the provider has charged for this try. */
  charged: number;
  /** From the end of a try until the next begins. */
  outcome?: ItemOutcome;
}

interface Mapping {
  ref: string;
  list: List;
  /** Those that have started, by index. */
  items: Item[];
}

/** Each entry that concerns a map or an item, with both as they stood just before it. */
function* replayMaps({ history, lists }: World): Generator<[Entry, Roster, Mapping, Item | undefined]> {
  const byAgent = new Map<string, [Mapping, Item?]>();
  let bill = 0;
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "answered" || entry.type === "faulted") bill = entry.request.tokens;
    if (!("agent" in entry)) continue;
    const { agent } = entry;
    if (entry.type === "map_created") {
      const list = lists.find(({ task }) => task === entry.spec.task) as List;
      byAgent.set(agent, [{ ref: roster.refOf(agent), list, items: [] }]);
    }
    const [map, item] = byAgent.get(entry.type === "item_started" ? roster.mapAt(entry.mapSeq) : agent) ?? [];
    if (!map) continue;
    yield [entry, roster, map, entry.type === "item_started" ? map.items[entry.index] : item];
    if (entry.type === "item_started") {
      const { tokens = 0, files = new Set<string>() } = map.items[entry.index] ?? {};
      map.items[entry.index] = { agent, ref: roster.refOf(agent), tokens, files, charged: 0 };
      byAgent.set(agent, [map, map.items[entry.index]]);
    }
    if (!item) continue;
    if (entry.type === "usage_counted") {
      item.tokens += entry.usage.inputTokens + entry.usage.outputTokens;
      item.charged += bill;
    }
    if (entry.type === "files_changed") for (const { path } of entry.changes) item.files.add(path);
    if (entry.type === "item_ended") item.outcome = entry.outcome;
  }
}

const hasEndedByItself = ({ status, reason }: Ending) => status === "completed" || OWN_REASONS.test(reason ?? "");

/** Whether the user's command that is under way is one of these, for one of these refs. */
const isAtUsersWord = ({ command }: Roster, refs: string, verbs: string) =>
  new RegExp(`^/\\w+ (${verbs}) (${refs})$`).test(command ?? "");

/** `statusesAreTrue` holds the end of each item's run against what the model did. */
export function* rowsAreTrue(world: World): Generator<string> {
  for (const [entry, roster, map, item] of replayMaps(world)) {
    if (entry.type === "letter_queued" && entry.letter.kind === "task" && item) {
      const { name } = map.list.items[map.items.indexOf(item)];
      if (!entry.letter.text.includes(`@@${name} `)) yield `${item.ref} was given the task of another item`;
    }
    if (entry.type === "item_ended" && item) {
      const { status, reason, result, files, usage } = entry.outcome;
      const { ending } = roster.runOf(item.agent);
      const stored = [status, reason, result, files.toSorted(), usage.inputTokens + usage.outputTokens];
      const due = [ending?.status, ending?.reason, ending?.result, [...item.files].sort(), item.tokens];
      if (item.outcome || map.items[entry.index] !== item) yield `${item.ref} got a second row`;
      if (!isDeepStrictEqual(stored, due)) yield `the row of ${item.ref} is [${stored}], and not [${due}]`;
      if (/session's token budget|halted|parent \w+ ended|has not answered/.test(reason ?? ""))
        yield `${item.ref} got a row, though it was only cut short (${reason})`;
    }
    if (entry.type !== "run_ended" || item) continue;
    const completed = map.items.filter(({ outcome }) => outcome?.status === "completed").length;
    const isTrue = {
      completed: completed === map.list.items.length,
      failed: entry.outage,
      incomplete: OWN_REASONS.test(entry.reason ?? "")
        ? completed < map.list.items.length
        : /budget/.test(entry.reason ?? ""),
      stopped: /stopped|halted|parent \w+ ended/.test(entry.reason ?? ""),
    }[entry.status];
    if (!isTrue) yield `${map.ref} ended as ${entry.status} (${entry.reason}), with ${completed} items completed`;
  }
}

export function* outputsHoldTheRows(world: World): Generator<string> {
  const { history } = world;
  for (const [entry, roster, map] of replayMaps(world)) {
    if (entry.type !== "output_read") continue;
    const { ending, isPaused } = roster.runOf(entry.agent);
    // A map that is stopped or paused writes its rows a moment later. After a crash, the next opening does.
    const past = history.slice(0, history.indexOf(entry));
    const hasCrashed = past.findLast(({ type }) => type === "crashed" || type === "opened")?.type === "crashed";
    const hasHadTime = { ended: false, "at rest": ending || isPaused, closed: true }[entry.when] && !hasCrashed;
    if (!hasHadTime && !(ending && hasEndedByItself(ending))) continue;
    const written = entry.text
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .map(({ index, item, status, result }) => [index, item, status, result]);
    const due = map.list.items.map((item, index) => {
      const { status = "pending", result = null } = map.items[index]?.outcome ?? {};
      return [index, item, status, result];
    });
    if (!isDeepStrictEqual(written, due) && (written.length > 0 || map.items.length > 0))
      yield `the output of ${map.ref} holds ${JSON.stringify(written)}, and not ${JSON.stringify(due)}`;
  }
}

export function* itemsRunOnce(world: World): Generator<string> {
  const maps = new Set<Mapping>();
  const toRetry = new Set<Item>();
  for (const [entry, roster, map, item] of replayMaps(world)) {
    maps.add(map);
    for (const each of entry.type === "map_changed" && entry.retry ? map.items : []) {
      const isWanted = isAtUsersWord(roster, map.ref, "retry") || isAtUsersWord(roster, each.ref, "resume");
      if (isWanted && each.outcome && each.outcome.status !== "completed") toRetry.add(each);
    }
    if (entry.type === "item_started" && item && !toRetry.delete(item))
      yield `${item.ref} started again, when it was ${item.outcome?.status ?? "unfinished"} and no retry was due`;
    if (entry.type === "item_started" && !item && entry.index !== map.items.length)
      yield `${map.ref} started item ${entry.index}, when ${map.items.length} was next`;
    if ((entry.type === "request" || entry.type === "run_started") && item?.outcome)
      yield `${item.ref} was at work after it had its row`;
    if (entry.type === "run_started" && item) {
      const before = roster.runs.filter(({ agent }) => agent === item.agent).at(-2);
      if (before?.ending?.status === "completed") yield `${item.ref} went on after it had completed`;
    }
  }
  // The user ends by resuming every map.
  for (const { ref } of toRetry) yield `${ref} was never retried`;
  for (const { ref, list, items } of maps) {
    const rows = items.filter(({ outcome }) => outcome).length;
    if (rows !== list.items.length) yield `${ref} has ${rows} rows for its ${list.items.length} items`;
  }
}

export function* checkpointsAreTrue({ history }: World): Generator<string> {
  for (const entry of history)
    if (entry.type === "checkpoint_compared" && entry.differences.length > 0)
      yield `a checkpoint and a full replay differ in ${entry.differences}`;
}

/** `claimsHold` then holds each item to them. */
export function* itemsGetTheirPaths(world: World): Generator<string> {
  for (const [entry, roster, { list, items }, item] of replayMaps(world)) {
    if (entry.type !== "request" || !item) continue;
    const { paths } = roster.runOf(item.agent);
    const due = list.paths?.map((path) => path.replace("{{folder}}", list.items[items.indexOf(item)].folder));
    if (String(paths) !== String(due)) yield `${item.ref} has the paths ${paths}, and not ${due}`;
  }
}

export function* windowsHold(world: World): Generator<string> {
  const failures = new Map<Mapping, number>();
  for (const [entry, roster, map, item] of replayMaps(world)) {
    if (entry.type === "request" && item) {
      const tokens = item.charged + entry.tokens;
      if (tokens > (map.list.maxTokens ?? Infinity))
        yield `${item.ref} asked for ${tokens} tokens, with max_tokens ${map.list.maxTokens}`;
    }
    // One that could not even be tried has cost nothing.
    if (entry.type === "item_ended" && entry.outcome.status !== "stopped" && !entry.isUnfit)
      failures.set(map, entry.outcome.status === "completed" ? 0 : (failures.get(map) ?? 0) + 1);
    if (
      isAtUsersWord(roster, `${map.ref}(\\.\\d+)?|all`, "resume|retry") ||
      (entry.type === "map_changed" && entry.limit)
    )
      failures.set(map, 0);
    if (entry.type !== "item_started") continue;
    const open = map.items.filter(({ outcome }) => !outcome).length + 1;
    if (open > world.limits.maxConcurrent)
      yield `${map.ref} had ${open} items open, of ${world.limits.maxConcurrent} allowed`;
    const { ending, isPaused } = roster.runOf(roster.mapAt(entry.mapSeq));
    if (isPaused || ending) yield `${map.ref} started an item while at rest`;
    if ((failures.get(map) ?? 0) >= MAX_FAILURES_IN_A_ROW) yield `${map.ref} went on after ten failures in a row`;
  }
}

/** `guardsHold` counts a map's first limit toward `maxPerTurn`. */
export function* longMapsHaveConsent(world: World): Generator<string> {
  const limits = new Map<Mapping, number>();
  for (const [entry, roster, map] of replayMaps(world)) {
    if (entry.type === "item_started" && entry.index >= (limits.get(map) ?? 0))
      yield `${map.ref} started item ${entry.index}, past its limit`;
    if (entry.type !== "map_changed" || entry.limit === undefined) continue;
    const before = limits.get(map) ?? map.list.first ?? Infinity;
    limits.set(map, entry.limit);
    if (entry.limit <= before || isAtUsersWord(roster, map.ref, "resume")) continue;
    const earlier = world.history.slice(0, world.history.indexOf(entry));
    const budget = earlier
      .flatMap((each) => (each.type === "choices_changed" ? each.choices.budgetTokens : undefined))
      .findLast((tokens) => tokens !== undefined);
    const { answer } = roster.runOf(entry.agent);
    const mayGoOn = answer ? answer === "once" : budget && !map.list.first;
    if (!mayGoOn) yield `${map.ref} went past its first ${before} items with no consent (${answer ?? "nor a budget"})`;
  }
}
