// Promise 4: budgets and guards hold over the whole tree.
import { type Request, type Run, replay, trackInFlight } from "../history.ts";
import type { World } from "../world.ts";

export function* budgetsHold({ history }: World): Generator<string> {
  const inFlight = new Set<Request>();
  const spentBelow = new Map<Run, number>();
  let spent = 0;
  let budget = { tokens: Infinity, before: Infinity, since: 0 };
  let bill = 0;
  for (const [entry, roster] of replay(history)) {
    trackInFlight(inFlight, entry);
    if (entry.type === "choices_changed" && entry.choices.budgetTokens !== undefined) {
      const before = Math.max(budget.tokens, entry.at === budget.since ? budget.before : 0);
      budget = { tokens: entry.choices.budgetTokens ?? Infinity, before, since: entry.at };
    }
    if (entry.type === "answered" || entry.type === "faulted") bill = entry.request.tokens;
    if (entry.type === "usage_counted") {
      spent += bill;
      for (const run of roster.lineageOf(entry.agent)) spentBelow.set(run, (spentBelow.get(run) ?? 0) + bill);
    }
    if (entry.type !== "request") continue;

    const dueBelow = (owner?: Run) =>
      [...inFlight]
        .filter(({ agent }) => !owner || roster.lineageOf(agent).includes(owner))
        .reduce((sum, { tokens }) => sum + tokens, 0);
    // One that was on its way out as the budget was lowered went by the old one.
    const most = Math.max(budget.tokens, entry.at === budget.since ? budget.before : 0);
    if (spent + dueBelow() > most) yield `requests went out for ${spent + dueBelow()} tokens, on a budget of ${most}`;
    for (const run of roster.lineageOf(entry.agent)) {
      const total = (spentBelow.get(run) ?? 0) + dueBelow(run);
      if (total > (run.maxTokens ?? Infinity))
        yield `${run.ref} asked for ${total} tokens, with max_tokens ${run.maxTokens}`;
    }
  }
}

export function* slotsHold({ history, limits }: World): Generator<string> {
  const running = new Set<string>();
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "session_recovered") running.clear();
    if (entry.type === "request" && !running.has(entry.agent))
      yield `${roster.runOf(entry.agent).ref} made a request while it was not running`;
    if (entry.type !== "status_changed" && entry.type !== "run_ended") continue;
    if (entry.status === "running") running.add(entry.agent);
    else running.delete(entry.agent);
    // A turn that is moved to the background goes on, whether or not a slot is free.
    const inSlots = [...running]
      .map((agent) => roster.runOf(agent))
      .filter((run) => run.parent && !run.wasMain && !run.isMap);
    if (inSlots.length > limits.maxConcurrent)
      yield `${inSlots.length} agents ran at once, of ${limits.maxConcurrent} allowed`;
  }
}

export function* guardsHold({ history, limits }: World): Generator<string> {
  const steps = new Map<Run, number>();
  const itemsAllowed = new Map<string, number>();
  let turn = { runs: 0, failures: 0, isTripped: false };
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "agent_created" && entry.depth > limits.maxDepth)
      yield `${entry.ref} is at depth ${entry.depth}`;
    const run = "agent" in entry ? roster.runOf(entry.agent) : undefined;
    const isMessage = entry.type === "letter_queued" && entry.letter.kind === "user" && !run?.parent;
    if (isMessage || (entry.type === "run_started" && run?.by === "user"))
      turn = { runs: 0, failures: 0, isTripped: false };
    if (!run?.parent) continue;

    if (entry.type === "run_started" && run.by === "agent") {
      if (!run.isMap && ++turn.runs > limits.maxPerTurn)
        yield `${turn.runs} runs started in one turn, of ${limits.maxPerTurn} allowed`;
      if (turn.isTripped) yield `${run.ref} started after ${limits.maxFailures} failures in a row`;
    }
    if (entry.type === "map_changed" && entry.limit !== undefined) {
      const before = itemsAllowed.get(entry.agent);
      itemsAllowed.set(entry.agent, entry.limit);
      if (run.by === "agent") turn.runs += entry.limit - (before ?? 0);
      // Any later limit needs consent, which `longMapsHaveConsent` looks at.
      if (run.by === "agent" && before === undefined && turn.runs > limits.maxPerTurn)
        yield `${run.ref} brought one turn to ${turn.runs} runs, of ${limits.maxPerTurn} allowed`;
    }
    if (entry.type === "run_ended" && !run.wasMain && run.by !== "map") {
      if (entry.status === "completed") turn.failures = 0;
      if (entry.status === "failed" && run.hasStarted && !entry.outage)
        turn.isTripped ||= ++turn.failures >= limits.maxFailures;
    }
    if (entry.type === "replied") steps.set(run, (steps.get(run) ?? 0) + 1);
    // The one more is its last report.
    if ((steps.get(run) ?? 0) > run.maxSteps + 1) yield `${run.ref} went past its ${run.maxSteps} steps`;
  }
}
