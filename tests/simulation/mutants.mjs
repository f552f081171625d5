// Breaks each promise in turn, and fails unless the simulation sees that very promise broken.
import { simulate } from "./launch.mjs";

const MOST_SEEDS = 500;

const MUTANTS = [
  {
    promise: 1,
    flaw: "a result that a call collects stays in the inbox too",
    file: "src/protocol/state/fold-fleet.ts",
    from: "takeMessages(agent, event.letters ?? []);",
    to: "",
  },
  {
    promise: 1,
    flaw: "a run that fails is reported as completed",
    file: "src/engine/loop/run-context.ts",
    from: 'this.end({ status: "failed", reason: messageOf(error)',
    to: 'this.end({ status: "completed", reason: messageOf(error)',
  },
  {
    promise: 1,
    flaw: "an item that the session's budget cuts short gets a row",
    file: "src/protocol/state/fold-runs.ts",
    from: "ending.isCutShort || exhausted ||",
    to: "ending.isCutShort ||",
  },
  {
    promise: 2,
    flaw: "a call that must not be repeated is run again after a crash",
    file: "src/engine/loop/calls.ts",
    from: "if (started && !repeatable)",
    to: "if (false)",
  },
  {
    promise: 2,
    flaw: "recovery forgets the latest steps",
    file: "src/engine/journal/ledger.ts",
    from: "foldContext(context, event);\n    return context;",
    to: "foldContext(context, event); context.messages.splice(1); return context;",
  },
  {
    promise: 2,
    flaw: "a sleep counts toward a run's timeout",
    file: "src/util/clock.ts",
    from: "skippedMs += gap;",
    to: "skippedMs += 0;",
  },
  {
    promise: 2,
    flaw: "an outage is not waited for",
    file: "src/engine/loop/admission.ts",
    from: "awakeNow() - disruption.since;",
    to: "awakeNow() - disruption.since + longestWaitMs;",
  },
  {
    promise: 2,
    flaw: "a retry runs the completed items of a map too",
    file: "src/engine/map/queue.ts",
    from: "statuses: FAILURES,",
    to: "",
  },
  {
    promise: 2,
    flaw: "a checkpoint leaves out the answers to questions",
    file: "src/engine/journal/checkpoint.ts",
    from: "JSON.stringify(state)",
    to: "JSON.stringify({ ...state, answers: {} })",
  },
  {
    promise: 3,
    flaw: "having read any version of a file counts as having seen it",
    file: "src/engine/tools/changing.ts",
    from: "read !== undefined && read.hash === hash",
    to: "read !== undefined",
  },
  {
    promise: 3,
    flaw: "a claim keeps no writer out",
    file: "src/engine/policy/claims.ts",
    from: "if (!holder) return",
    to: "return",
  },
  {
    promise: 4,
    flaw: "requests in flight reserve nothing",
    file: "src/engine/fleet/budget.ts",
    from: "reservations.add(held);",
    to: "",
  },
  {
    promise: 4,
    flaw: "maxPerTurn lets one more run start",
    file: "src/engine/policy/guards.ts",
    from: "turn.runs >= maxPerTurn",
    to: "turn.runs > maxPerTurn",
  },
  {
    promise: 4,
    flaw: "a long map goes on with nobody to ask and no budget",
    file: "src/engine/map/runner.ts",
    from: "answer === null && budget.tokens === null",
    to: "false && budget.tokens === null",
  },
  {
    promise: 5,
    flaw: "Retry-After is ignored",
    file: "src/engine/models/limiter.ts",
    from: "retryAfterMs ?? backoff",
    to: "backoff",
  },
  {
    promise: 5,
    flaw: "everyone probes an outage at once",
    file: "src/engine/models/limiter.ts",
    from: " && !this.#trial;",
    to: ";",
  },
  {
    promise: 5,
    flaw: "nothing wakes the waiting requests when a cool-down ends",
    file: "src/engine/models/limiter.ts",
    from: "setTimeout(() => this.#admit(),",
    to: "setTimeout(() => {},",
  },
];

for (const mutant of MUTANTS) {
  const { output } = await simulate({ count: MOST_SEEDS, mutant });
  const breach = new RegExp(`promise ${mutant.promise}: .*`).exec(output)?.[0];
  const seed = /Seed (\d+) failed/.exec(output)?.[1];
  console.log(breach ? `Caught: ${mutant.flaw}\n  seed ${seed}, ${breach}` : `MISSED: ${mutant.flaw}\n${output}`);
  if (!breach) process.exitCode = 1;
}
