// Commands that act on sub-agents.
import {
  type Agent,
  agentOf,
  type FleetState,
  findAgent,
  isLive,
  labelOf,
  type Reply,
  runOf,
  subagentsInChat,
} from "../../../protocol/index.ts";
import { delegate, pauseAgent, resumeAgent, steerAgent, stopAgent } from "../../fleet/index.ts";
import { checkFits } from "../roster.ts";
import type { Handlers, Scene } from "./handler.ts";

export const agentCommands: Handlers<
  "agents stop" | "agents pause" | "agents resume" | "agents steer" | "code agent" | "bg:"
> = {
  "agents stop": ({ rig, fleet }, id) =>
    forEach(
      rig.ledger.state,
      id,
      "stop",
      (agent) => isLive(agent) || runOf(agent).holdsClaim || runOf(agent).exhausted !== undefined,
      (agent) => stopAgent(fleet, agent, "stopped by the user"),
    ),

  "agents pause": ({ rig, fleet }, id) =>
    forEach(rig.ledger.state, id, "pause", isLive, (agent) => pauseAgent(fleet, agent)),

  "agents resume": ({ rig, fleet }, id, message?: string) =>
    forEach(rig.ledger.state, id, "resume", canResume, (agent) => {
      if (message) checkFits(message, rig.kitFor(agent));
      return resumeAgent(fleet, agent, message);
    }),

  "agents steer"({ rig, fleet }, id, text) {
    const agent = findAgent(rig.ledger.state, id);
    checkFits(text, rig.kitFor(agent));
    return steerAgent(fleet, agent, text);
  },

  "code agent": (scene, task) => start(scene, task, "developer"),
  "bg:": (scene, task) => start(scene, task),
};

function canResume(agent: Agent): boolean {
  const { status, pausing } = runOf(agent);
  return isLive(agent) ? status === "paused" || pausing : status !== "completed";
}

/** Acts on one agent, or for `all` on each that it applies to when its turn comes. */
function forEach(
  state: FleetState,
  id: string,
  verb: string,
  applies: (agent: Agent) => boolean,
  act: (agent: Agent) => string,
): string {
  if (id.toLowerCase() !== "all") return act(findAgent(state, id));
  const lines = subagentsInChat(state).flatMap((agent) => (applies(agent) ? act(agent) : []));
  return lines.join("\n") || `There is no sub-agent to ${verb}.`;
}

function start({ rig, fleet }: Scene, task: string, kind?: string): Reply {
  const started = delegate(fleet, { task, agent: kind }, "user");
  const agent = agentOf(rig.ledger.state, started.agent);
  return { text: `Started ${labelOf(agent)}.`, started };
}
