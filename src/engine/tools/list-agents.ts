import * as z from "zod";
import { describeAgent, isLive, subagentsInChat } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../agent/index.ts";

export const listAgents: Tool = defineTool({
  name: "list_agents",
  description: "List the sub-agents with their status. Do not use it to poll.",
  input: z.strictObject({}),
  plan: (_, { state }) => ({
    label: "",
    effects: { fleet: "returns", repeatable: true },
    run() {
      const liveFirst = subagentsInChat(state).toSorted((a, b) => Number(isLive(b)) - Number(isLive(a)));
      return { text: liveFirst.map(describeAgent).join("\n") || "There are no sub-agents." };
    },
  }),
});
