// Moving a run to another model of the `fallback` setting.
import { type Agent, agentOf, labelOf, liveAgents, runOf } from "../../protocol/index.ts";
import type { Host } from "../loop/index.ts";
import type { Surroundings } from "./services.ts";

const FALLBACK_AFTER_MS = 60_000;

/** How long the agent waits for a model that is down or limited. */
export const patienceOf = (around: Surroundings, agent: Agent): number =>
  Math.min(around.limits().outageTimeoutMs, around.fallbackFor(agent) ? FALLBACK_AFTER_MS : Infinity);

/** False if there is no model left. */
export function fallBack(around: Surroundings, host: Host, why: string): boolean {
  const { ledger } = host;
  const agent = agentOf(ledger.state, host.id);
  const model = around.fallbackFor(agent);
  if (!model) return false;
  // A whole fleet falls back for the same cause, which is told once.
  const isNews = !liveAgents(ledger.state)
    .map(runOf)
    .some((run) => run.formerModels && run.model === model);
  host.commit([{ type: "fell_back", agent: agent.id, model }]);
  const text = `${why}. So ${labelOf(agent)} goes on with ${model} for this ${runOf(agent).parent ? "run" : "turn"} (fallback).`;
  if (isNews) ledger.publish({ type: "warning", text });
  return true;
}
