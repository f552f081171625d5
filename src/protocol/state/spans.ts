// Folds events into when each agent was queued, running, waiting and paused.
import type { DurableEvent } from "../events.ts";
import type { LiveStatus } from "../status.ts";

export interface Span {
  status: LiveStatus;
  from: number;
  /** The agent's latest event in it. */
  to: number;
  /** It reaches to the present, if the session is live. */
  isOpen: boolean;
}

export function foldSpans(spans: Span[], event: DurableEvent): void {
  const last = spans.at(-1);
  const open = last?.isOpen ? last : undefined;
  // Nothing happened between the last event before a crash and the recovery.
  if (open && event.type !== "session_recovered") open.to = event.at;
  const next = statusAfter(event, open?.status);
  if (next === open?.status && event.type !== "session_recovered") return;
  if (open) open.isOpen = false;
  if (next) spans.push({ status: next, from: event.at, to: event.at, isOpen: true });
}

function statusAfter(event: DurableEvent, status: LiveStatus | undefined): LiveStatus | undefined {
  switch (event.type) {
    case "run_started":
      return "queued";
    case "status_changed":
      return event.status;
    case "session_recovered":
      return status && status !== "paused" ? "queued" : status;
    case "run_ended":
      return undefined;
    default:
      return status;
  }
}
