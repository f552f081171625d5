// Commands that act on sub-agents.
import {
  type Agent,
  agentOf,
  type FleetState,
  findAgent,
  findAgentOrItem,
  isCutShort,
  isLive,
  labelOf,
  type Reply,
  type Run,
  runOf,
  type Status,
  subagentsInChat,
} from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import { delegate, mayGoOn, pauseAgent, resumeAgent, stopAgent } from "../../fleet/index.ts";
import { checkFits } from "../../loop/index.ts";
import type { CommandContext, Handlers } from "../context.ts";
import { sendSteer } from "../messages.ts";
import { goOnWithMap, retryItem } from "./maps.ts";

export const agentCommands: Handlers<
  "agents stop" | "agents pause" | "agents resume" | "agents steer" | "code agent" | "bg:"
> = {
  "agents stop": (services, id) =>
    forEach(
      services.ledger.state,
      id,
      "stop",
      (agent) => isLive(agent) || mayGoOn(runOf(agent)),
      (agent) => stopAgent(services, agent, "stopped by the user"),
    ),

  "agents pause": (services, id) =>
    forEach(services.ledger.state, id, "pause", isLive, (agent) => pauseAgent(services, agent)),

  async "agents resume"(services, id, message?: string) {
    const { state } = services.ledger;
    const isAll = id.toLowerCase() === "all";
    const named = isAll ? undefined : findAgentOrItem(state, id);
    if (named?.map) return goOnWithMap(services, named, { message });
    if (named?.item && !isLive(named)) return retryItem(services, named, message);
    const isResumable = resumable(state);
    const maps = isAll ? subagentsInChat(state).filter((agent) => agent.map && isResumable(agent)) : [];
    const resume = (agent: Agent) => {
      if (message) checkFits(message, services.agents.configFor(agent));
      return resumeAgent(services, agent, message);
    };
    const isAgent = (agent: Agent) => !agent.map && isResumable(agent);
    if (maps.length === 0) return forEach(state, id, "resume", isAgent, resume);
    const lines = subagentsInChat(state).flatMap((agent) => (isAgent(agent) ? resume(agent) : []));
    // Only naming a map is consent to the items past its limit.
    for (const map of maps) lines.push(await goOnWithMap(services, map, { keepsLimit: true }).catch(messageOf));
    return lines.join("\n");
  },

  "agents steer"(services, id, text) {
    const agent = findAgent(services.ledger.state, id);
    return sendSteer(services, agent, { text });
  },

  "code agent": (services, task) => start(services, task, "developer"),
  "bg:": (services, task) => start(services, task),
};

/** After a pause or a halt, `all` undoes that, and leaves those that were stopped one by one. */
function resumable(state: FleetState): (agent: Agent) => boolean {
  const isHeld = ({ status, pausing, halted }: Run) => status === "paused" || pausing || halted === true;
  const revivesStopped = !subagentsInChat(state).map(runOf).some(isHeld);
  const ends: Status[] = revivesStopped ? ["failed", "incomplete", "stopped"] : ["failed", "incomplete"];
  const hasWork = (agent: Agent) => !agent.map || (isCutShort(agent.map) && !runOf(agent).isUndone);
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
