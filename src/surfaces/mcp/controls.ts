// The tools that return at once.
import * as z from "zod";
import { describeAgentIn, resultPage } from "../../display/index.ts";
import { type Agent, agentOf, findAgent, findAgentOrItem, isLive, subagentsOf } from "../../protocol/index.ts";
import { MAX_REPLY_CHARACTERS } from "./delivery.ts";
import type { SessionHandle } from "./session-handle.ts";
import { agentId, defineTool, reply, type Tool, words } from "./tool.ts";

const MAX_LISTED = 100;

export async function stop({ connection }: SessionHandle, agent: Agent): Promise<string> {
  return (await connection.request({ type: "input", text: `/agents stop ${agent.id}` })).text ?? "";
}

export const listAgents: Tool = defineTool({
  name: "list_agents",
  description: "List the sub-agents with their status. Do not use it to poll.",
  inputSchema: z.strictObject({}),
  annotations: { readOnlyHint: true },
  run(_, { session: { state, delivery } }) {
    const isReady = (agent: Agent) => delivery.ready(agent).length > 0;
    const rank = (agent: Agent) => (isLive(agent) ? 2 : Number(isReady(agent)));
    const agents = subagentsOf(state).toSorted((a, b) => rank(b) - rank(a));
    const lines = agents
      .slice(0, MAX_LISTED)
      .map((agent) => `${describeAgentIn(state, agent)}${isReady(agent) ? "; wait_agents has its result" : ""}`);
    if (agents.length > MAX_LISTED) lines.push(`And ${agents.length - MAX_LISTED} more.`);
    return reply(`${lines.join("\n") || "There are no sub-agents."}\n\nSession: ${state.sessionId}`);
  },
});

export const sendMessage: Tool = defineTool({
  name: "send_message",
  description: "Steer a working sub-agent. It reads the text before its next request.",
  inputSchema: z.strictObject({ to: agentId, text: words }),
  annotations: { destructiveHint: false },
  run: async ({ to, text }, { session }) =>
    reply((await session.connection.request({ type: "steer", agent: to, text })).text ?? ""),
});

export const stopAgent: Tool = defineTool({
  name: "stop_agent",
  description: "Stop a sub-agent and free its paths. Its changes stay, and it can be resumed.",
  inputSchema: z.strictObject({ id: agentId }),
  annotations: { destructiveHint: false, idempotentHint: true },
  async run({ id }, { session }) {
    const agent = findAgent(session.state, id);
    const receipt = await stop(session, agent);
    return reply(session.delivery.ready(agent).length > 0 ? `${receipt} wait_agents has its result.` : receipt);
  },
});

export const readAgent: Tool = defineTool({
  name: "read_agent",
  description: "Page through the full result of a sub-agent, or of one item of a map (m1.0).",
  inputSchema: z.strictObject({ id: agentId, offset: z.int().min(0).optional().describe("In characters") }),
  annotations: { readOnlyHint: true },
  async run({ id, offset = 0 }, { session: { connection, state } }) {
    const agent = findAgentOrItem(state, id);
    // A finished item has left the session's state.
    const view = agent.item && (await connection.request({ type: "item", item: agent.id })).item;
    return reply(resultPage(view ? agentOf(view.state, agent.id) : agent, offset, MAX_REPLY_CHARACTERS));
  },
});
