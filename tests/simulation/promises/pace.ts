// Promise 5: no request goes out during a cool-down, and the fleet finishes.
import { type Request, type Run, replay, trackInFlight } from "../history.ts";
import type { World } from "../world.ts";

/** After a refusal that names no time. */
const LEAST_COOL_DOWN_MS = 1000;

export function* coolDownsHold({ history, limits }: World): Generator<string> {
  const inFlight = new Set<Request>();
  const lockedOut = new Set<Run>();
  let coolUntil = 0;
  let hasAnswered = false;
  for (const [entry, roster] of replay(history)) {
    trackInFlight(inFlight, entry);
    // A limiter lives as long as its process.
    if (entry.type === "opened") {
      [coolUntil, hasAnswered] = [0, false];
      lockedOut.clear();
    }
    if (entry.type === "faulted" && (entry.fault === "rate limit" || entry.fault === "overload"))
      coolUntil = Math.max(coolUntil, entry.at + (entry.retryAfterMs ?? LEAST_COOL_DOWN_MS));
    if (entry.type === "answered") hasAnswered = true;
    if (entry.type === "faulted" && entry.fault === "outage" && hasAnswered)
      coolUntil = Math.max(coolUntil, entry.at + (entry.retryAfterMs ?? 0));
    // An idle process cannot tell a clock that was set forward from time that has passed.
    if (entry.type === "clock_jumped") coolUntil += Math.min(0, entry.ms);
    if (entry.type === "faulted" && entry.fault === "bad key") lockedOut.add(roster.runOf(entry.agent));
    if (entry.type !== "request") continue;
    const run = roster.runOf(entry.agent);
    if (entry.at < coolUntil) yield `${run.ref} made a request ${coolUntil - entry.at} ms before a cool-down ended`;
    if (lockedOut.has(run)) yield `${run.ref} tried a bad key again`;
    if (inFlight.size > limits.maxRequests)
      yield `${inFlight.size} requests were in flight, of ${limits.maxRequests} allowed`;
  }
}

export function* fleetFinishes({ history }: World): Generator<string> {
  const [, { runs }] = [...replay(history)][0];
  for (const { ref, ending } of runs) if (!ending) yield `${ref} never ended`;
  const last = history.findLast((entry) => entry.type === "run_ended");
  if (last?.status !== "completed") yield `the last turn ended as ${last?.status} (${last?.reason})`;
}
