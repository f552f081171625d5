// An outage costs time and no work (promise 2), and is probed by one request at a time (promise 5).
import { type Request, replay, trackInFlight } from "../history.ts";
import { OUTAGE_TIMEOUT_MS, type World } from "../world.ts";

export function* outagesCostTime({ history }: World): Generator<string> {
  let skipped = 0;
  /** In this process, by a clock that makes no jumps. */
  let answeredAt: number | undefined;
  let faults: number[] = [];
  for (const [entry, roster] of replay(history)) {
    if (entry.type === "clock_jumped") skipped += entry.ms;
    const now = entry.at - skipped;
    if (entry.type === "opened") [answeredAt, faults] = [undefined, []];
    if (entry.type === "answered") answeredAt ??= now;
    if (entry.type === "faulted") faults.push(now);
    if (entry.type !== "run_ended" || entry.status !== "failed" || answeredAt === undefined) continue;
    const { ref } = roster.runOf(entry.agent);
    const hasWaited = /has not answered for/.test(entry.reason ?? "");
    if (hasWaited && now - (faults[0] ?? now) < OUTAGE_TIMEOUT_MS) yield `${ref} gave up before outageTimeout`;
    // Its last try may fall into an outage that has just begun, but not into one that is known.
    const earlier = history
      .slice(0, history.indexOf(entry))
      .filter(({ type }) => /^(answered|faulted|probed)$/.test(type));
    const [before, last] = earlier.slice(-2);
    const isKnown =
      before?.type === "probed" && !before.isAnswered && last?.type === "faulted" && last.agent === entry.agent;
    if (!entry.outage && isKnown && last.fault === "outage") yield `${ref} failed in an outage (${entry.reason})`;
    if (!entry.outage && /timed out/.test(entry.reason ?? ""))
      yield `${ref} was charged for time in which it did not run`;
  }
}

export function* outagesAreProbed({ history }: World): Generator<string> {
  const inFlight = new Set<Request>();
  const retrying = new Set<string>();
  let sent = new Set<Request>();
  let probe: Request | undefined;
  let [hasAnswered, isKnown] = [false, false];
  for (const entry of history) {
    trackInFlight(inFlight, entry);
    if (entry.type === "opened") [hasAnswered, isKnown] = [false, false];
    // Whatever is no failure may end the outage.
    const isFailure = entry.type === "faulted" && entry.fault === "outage";
    if (entry.type === "answered" || entry.type === "probed" || (entry.type === "faulted" && !isFailure)) {
      hasAnswered ||= entry.type === "answered";
      [isKnown, sent, probe] = [false, new Set(), undefined];
    }
    // A request that has failed before may be the only one that does.
    if (isFailure && hasAnswered && sent.has(entry.request) && !retrying.has(entry.agent)) isKnown = true;
    if (entry.type === "faulted") retrying.add(entry.agent);
    if (entry.type === "answered") retrying.delete(entry.agent);
    if (entry.type !== "request") continue;
    if (isKnown && probe && inFlight.has(probe)) yield "two requests at once were sent into an outage";
    if (isKnown) probe = entry;
    sent.add(entry);
  }
}
