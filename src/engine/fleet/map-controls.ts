// Pausing and resuming a map, which takes its items along.

import {
  type Agent,
  type FleetState,
  isLive,
  liveChildren,
  type MapChange,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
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

export function mapResumptionEvents(services: SessionServices, agent: Agent, change: MapChange): NewEvent[] {
  const by = runOf(agent).by === "program" ? "program" : "user";
  const start = isLive(agent)
    ? [agent, ...liveChildren(services.ledger.state, agent.id)].flatMap(unpauseEvents)
    : restartEvents(services, agent, { by }, "At the user's word,");
  return [...start, { type: "map_changed", agent: agent.id, ...change }];
}
