import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import { isLive, subagentsInChat } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import type { ToolServices } from "./services.ts";

export const listAgents = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "list_agents",
    description: "List the sub-agents with their status. Do not use it to poll.",
    input: z.strictObject({ kinds: z.string().optional().describe("Instead, find kinds of agent by these words") }),
    plan: ({ kinds }, { state }) => ({
      label: kinds ?? "",
      effects: { fleet: "returns", repeatable: true },
      run() {
        const registry = fleet.services.setup.kinds;
        registry.refresh();
        if (kinds?.trim()) return { text: registry.search(kinds) };
        const liveFirst = subagentsInChat(state).toSorted((a, b) => Number(isLive(b)) - Number(isLive(a)));
        const list = liveFirst.map(describeAgent).join("\n") || "There are no sub-agents.";
        return { text: `${list}\n\n${registry.search()}`.trimEnd() };
      },
    }),
  });
