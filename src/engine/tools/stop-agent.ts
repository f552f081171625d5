import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { words } from "./arguments.ts";

export const stopAgent: Tool = defineTool({
  name: "stop_agent",
  description: "Stop a sub-agent and free its paths. Its changes stay, and it can be resumed.",
  input: z.strictObject({ id: words }),
  plan: ({ id }, { fleet, room, conclude }) => ({
    label: id,
    effects: { fleet: "returns", repeatable: true },
    run() {
      const agent = fleet.find(id);
      fleet.stop(agent);
      const { text, letters } = fleet.collect([agent], room);
      return conclude({ text: text || describeAgent(agent), letters, fitted: true });
    },
  }),
});
