// Commands that act on sub-agents.
import {
  type Agent,
  agentOf,
  type FleetState,
  findAgent,
  isLive,
  labelOf,
  type Reply,
  type Run,
  runOf,
  type Status,
  subagentsInChat,
} from "../../../protocol/index.ts";
import { delegate, hasItemsLeft, pauseAgent, resumeAgent, steerAgent, stopAgent } from "../../fleet/index.ts";
import { checkFits } from "../../loop/index.ts";
import type { CommandContext, Handlers } from "../context.ts";

export const agentCommands: Handlers<
  "agents stop" | "agents pause" | "agents resume" | "agents steer" | "code agent" | "bg:"
> = {
  "agents stop": (services, id) =>
    forEach(
      services.ledger.state,
      id,
      "stop",
      (agent) => isLive(agent) || runOf(agent).holdsClaim || runOf(agent).exhausted !== undefined,
      (agent) => stopAgent(services, agent, "stopped by the user"),
    ),

  "agents pause": (services, id) =>
    forEach(services.ledger.state, id, "pause", isLive, (agent) => pauseAgent(services, agent)),

  "agents resume": (services, id, message?: string) =>
    forEach(services.ledger.state, id, "resume", resumable(services.ledger.state), (agent) => {
      if (message) checkFits(message, services.agents.configFor(agent));
      return resumeAgent(services, agent, message, id.toLowerCase() === "all");
    }),

  "agents steer"(services, id, text) {
    const agent = findAgent(services.ledger.state, id);
    checkFits(text, services.agents.configFor(agent));
    return steerAgent(services, agent, text);
  },

  "code agent": (services, task) => start(services, task, "developer"),
  "bg:": (services, task) => start(services, task),
};

/** After a pause or a halt, `all` undoes that, and leaves those that were stopped one by one. */
function resumable(state: FleetState): (agent: Agent) => boolean {
  const isHeld = ({ status, pausing, halted }: Run) => status === "paused" || pausing || halted === true;
  const revivesStopped = !subagentsInChat(state).map(runOf).some(isHeld);
  const ends: Status[] = revivesStopped ? ["failed", "incomplete", "stopped"] : ["failed", "incomplete"];
  const hasWork = ({ map }: Agent) => !map || hasItemsLeft(map, map.limit);
  return (agent) => isHeld(runOf(agent)) || (ends.includes(runOf(agent).status) && hasWork(agent));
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

function start(services: CommandContext, task: string, kind?: string): Reply {
  const started = delegate(services.fleet, { task, agent: kind }, "user");
  const agent = agentOf(services.ledger.state, started.agent);
  return { text: `Started ${labelOf(agent)}.`, started };
}
