// The tools that return at once.
import * as z from "zod";
import { describeAgent, resultPage } from "../../display/index.ts";
import { type Agent, findAgent, isLive, subagentsOf } from "../../protocol/index.ts";
import { ROOM } from "./delivery.ts";
import type { Link } from "./link.ts";
import { agentId, defineTool, reply, type Tool, words } from "./tool.ts";

const MOST_LISTED = 100;

export async function stop({ connection }: Link, agent: Agent): Promise<string> {
  return (await connection.request({ type: "input", text: `/agents stop ${agent.id}` })).text ?? "";
}

export const listAgents: Tool = defineTool({
  name: "list_agents",
  description: "List the sub-agents with their status. Do not use it to poll.",
  inputSchema: z.strictObject({}),
  annotations: { readOnlyHint: true },
  run(_, { link: { state, delivery } }) {
    const isReady = (agent: Agent) => delivery.ready(agent).length > 0;
    const rank = (agent: Agent) => (isLive(agent) ? 2 : Number(isReady(agent)));
    const agents = subagentsOf(state).toSorted((a, b) => rank(b) - rank(a));
    const lines = agents
      .slice(0, MOST_LISTED)
      .map((agent) => `${describeAgent(agent)}${isReady(agent) ? "; wait_agents has its result" : ""}`);
    if (agents.length > MOST_LISTED) lines.push(`And ${agents.length - MOST_LISTED} more.`);
    return reply(`${lines.join("\n") || "There are no sub-agents."}\n\nSession: ${state.sessionId}`);
  },
});

export const sendMessage: Tool = defineTool({
  name: "send_message",
  description: "Steer a working sub-agent. It reads the text before its next request.",
  inputSchema: z.strictObject({ to: agentId, text: words }),
  annotations: { destructiveHint: false },
  run: async ({ to, text }, { link }) =>
    reply((await link.connection.request({ type: "steer", agent: to, text })).text ?? ""),
});

export const stopAgent: Tool = defineTool({
  name: "stop_agent",
  description: "Stop a sub-agent and free its paths. Its changes stay, and it can be resumed.",
  inputSchema: z.strictObject({ id: agentId }),
  annotations: { destructiveHint: false, idempotentHint: true },
  async run({ id }, { link }) {
    const agent = findAgent(link.state, id);
    const receipt = await stop(link, agent);
    return reply(link.delivery.ready(agent).length > 0 ? `${receipt} wait_agents has its result.` : receipt);
  },
});

export const readAgent: Tool = defineTool({
  name: "read_agent",
  description: "Page through a sub-agent's full result.",
  inputSchema: z.strictObject({ id: agentId, offset: z.int().min(0).optional().describe("In characters") }),
  annotations: { readOnlyHint: true },
  run: ({ id, offset = 0 }, { link }) => reply(resultPage(findAgent(link.state, id), offset, ROOM)),
});
