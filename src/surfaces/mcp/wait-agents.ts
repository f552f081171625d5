import * as z from "zod";
import { describeAgentIn } from "../../display/index.ts";
import { type Agent, findAgent, isLive, runOf, subagentsOf } from "../../protocol/index.ts";
import { agentId, defineTool, reply, type Tool } from "./tool.ts";
import { requestStateOf, waitFor } from "./waiting.ts";

const MAX_WAIT_SECONDS = 86_400;

/** A map pauses by itself after ten failures in a row, and a wait for it would never end. */
const isPausedMap = (agent: Agent): boolean => agent.map !== undefined && runOf(agent).status === "paused";

export const waitAgents: Tool = defineTool({
  name: "wait_agents",
  description:
    "Wait for sub-agents to end, by default all whose results you have not had, and get each result once. If the wait times out or is cancelled they work on: call it again.",
  inputSchema: z.strictObject({
    ids: z.array(agentId).max(200).optional(),
    timeout_seconds: z.number().min(0).optional().describe("After this, return the results that are ready"),
  }),
  annotations: { readOnlyHint: true },
  async run({ ids = [], timeout_seconds: seconds }, call) {
    const { state, delivery } = call.session;
    const targets =
      ids.length > 0
        ? [...new Set(ids.map((id) => findAgent(state, id)))]
        : subagentsOf(state).filter((agent) => delivery.undelivered(agent).length > 0);
    const deadline = seconds === undefined ? undefined : Date.now() + Math.min(seconds, MAX_WAIT_SECONDS) * 1000;
    const isOver = () => targets.every((agent) => !isLive(agent) || isPausedMap(agent));
    const forms = await waitFor(call, targets, isOver, { deadline, ...requestStateOf(call) });
    if (forms) return forms;

    const ready = targets.flatMap((agent) => delivery.ready(agent));
    const { texts, given } = delivery.deliver(ready, call.request.id);
    const following = targets.filter((agent) => delivery.ready(agent).length > 0);
    const isCovered = (agent: Agent) => following.includes(agent) || given.some(({ from }) => from === agent.id);
    const lines = targets
      .filter((agent) => isLive(agent) || !isCovered(agent))
      .map((agent) => `${describeAgentIn(state, agent)}${isLive(agent) ? "" : "; read_agent shows its result"}`);
    if (targets.some(isPausedMap))
      lines.push("Only the user can go on with a paused map. After stop_agent, wait_agents has its result so far.");
    if (following.length > 0)
      lines.push(`Call wait_agents again for the results of ${following.map(({ ref }) => ref).join(", ")}.`);
    return reply([lines.join("\n"), ...texts].filter(Boolean).join("\n\n") || "You have no sub-agent to wait for.");
  },
});
