// Pausing and resuming a map, which takes its items along.

import { type Agent, type FleetState, isLive, liveChildren, type NewEvent, runOf } from "../../protocol/index.ts";
import { restartEvents } from "./runs.ts";
import type { SessionServices } from "./services.ts";

/** A running agent pauses at the end of its step. A map has no steps, and pauses at once. */
export function pauseEvents(state: FleetState, agent: Agent, reason?: string): NewEvent[] {
  const { status } = runOf(agent);
  if (status === "paused") return [];
  if (status === "running" && !agent.map) return [{ type: "pause_changed", agent: agent.id, pausing: true }];
  const items = agent.map ? liveChildren(state, agent.id) : [];
  return [
    ...items.flatMap((item) => pauseEvents(state, item)),
    { type: "status_changed", agent: agent.id, status: "paused", reason },
  ];
}

/** None unless it is paused, or about to be. */
export function unpauseEvents(agent: Agent): NewEvent[] {
  const { status, pausing } = runOf(agent);
  if (status === "paused") return [{ type: "status_changed", agent: agent.id, status: "queued" }];
  return pausing ? [{ type: "pause_changed", agent: agent.id, pausing: false }] : [];
}

/** A map that has ended gets a new run, whose result goes to its parent only if that run is `by` the user. */
export function mapResumptionEvents(services: SessionServices, agent: Agent, by: "user" | "program"): NewEvent[] {
  if (!isLive(agent)) return restartEvents(services, agent, { by }, "At the user's word,");
  return [agent, ...liveChildren(services.ledger.state, agent.id)].flatMap(unpauseEvents);
}
