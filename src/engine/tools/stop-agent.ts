import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import { labelOf } from "../../protocol/index.ts";
import { collectResults, findBelow, stopAgent as stop } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const stopAgent = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "stop_agent",
    description: "Stop a sub-agent and free its paths. Its changes stay, and it can be resumed.",
    input: z.strictObject({ id: words }),
    plan: ({ id }, { run, room, conclude }) => ({
      label: id,
      effects: { fleet: "returns", repeatable: true },
      run() {
        const agent = findBelow(run, id);
        stop(fleet.services, agent, `stopped by ${labelOf(run.agent)}`);
        const { text, letters } = collectResults(run, [agent], room);
        return conclude({ text: text || describeAgent(agent), letters, fitted: true });
      },
    }),
  });
