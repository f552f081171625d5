// What programs see, from `--json` and the library. It is kept apart from the journal's events so that those can change.
import { callsIn, commentaryIn, textIn } from "./conversation.ts";
import type { SessionEvent } from "./live-events.ts";
import { type Agent, agentOf, type FleetState, runOf } from "./state/fleet.ts";
import { reasonOf } from "./state/report.ts";
import type { EndStatus, LiveStatus } from "./status.ts";
import type { Usage } from "./usage.ts";

type Payload =
  /** `agent` is its kind. `parent` is a ref, and null for the main agent. */
  | { type: "run_started"; agent: string; parent: string | null; description: string; model: string }
  | { type: "status_changed"; status: LiveStatus; reason: string | null }
  | { type: "run_ended"; status: EndStatus; reason: string | null; result: string | null }
  | { type: "text_delta" | "reasoning_delta"; text: string }
  /** A request failed and will be sent again: what it streamed is void. */
  | { type: "retrying"; reason: string }
  /** `input` is as the model wrote it, and may not be valid JSON. */
  | { type: "replied"; text: string; calls: { call: string; tool: string; input: string }[] }
  | { type: "call_started"; call: string; tool: string; label: string }
  | { type: "output_delta"; call: string; text: string }
  | { type: "call_ended"; call: string; tool: string; ok: boolean; text: string; diff: string | null }
  | { type: "usage_counted"; usage: Usage; cachedTokens: number }
  | { type: "compacted" };

/** `ref` and `id` are those of the agent, and `at` is the time in milliseconds. */
export type PublicEvent = (Payload & { ref: string; id: string; at: number }) | { type: "warning"; text: string };

/** `state` already includes the event. What it returns shares nothing with either. */
export function publicEventOf(event: SessionEvent, state: FleetState): PublicEvent | undefined {
  if (event.type === "warning") return { type: event.type, text: event.text };
  if (!("agent" in event)) return undefined;
  const agent = agentOf(state, event.agent);
  const payload = payloadOf(event, agent, state);
  return payload && { ...payload, ref: agent.ref, id: agent.id, at: "at" in event ? event.at : Date.now() };
}

function payloadOf(event: SessionEvent, agent: Agent, state: FleetState): Payload | undefined {
  const { type } = event;
  switch (type) {
    case "run_started":
    case "agent_backgrounded": {
      const { parent, description, model } = runOf(agent);
      return {
        type: "run_started",
        agent: agent.kind,
        parent: parent && agentOf(state, parent).ref,
        description,
        model,
      };
    }
    case "status_changed":
      return { type, status: event.status, reason: reasonOf(runOf(agent)) };
    case "run_ended":
      return { type, status: event.status, reason: event.reason, result: event.result };
    case "text_delta":
    case "reasoning_delta":
      return { type, text: event.text };
    case "retrying":
      return { type, reason: event.reason };
    case "replied": {
      const calls = callsIn(event.parts).map(({ id, tool, input }) => ({ call: id, tool, input }));
      return { type, text: textIn(event.parts) || commentaryIn(event.parts), calls };
    }
    case "call_started":
      return { type, call: event.call, tool: event.tool, label: event.label };
    case "output_delta":
      return { type, call: event.call, text: event.text };
    case "call_ended":
      return { type, call: event.call, tool: event.tool, ok: event.ok, text: event.text, diff: event.diff ?? null };
    case "usage_counted":
      return { type, usage: { ...event.usage }, cachedTokens: event.cachedTokens };
    case "compacted":
      return { type };
    default:
      return undefined;
  }
}
