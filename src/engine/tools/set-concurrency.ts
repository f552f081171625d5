import * as z from "zod";
import { counted } from "../../text/index.ts";
import { limitsIn } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { MAX_SET_BY_AGENT } from "../policy/index.ts";
import { wholeNumber } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const setConcurrency = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "set_concurrency",
    description: "Set how many sub-agents run at once, from 1 to 10. The rest queue.",
    input: z.strictObject({ max: wholeNumber(1) }),
    plan: ({ max }, { run }) => ({
      label: String(max),
      effects: { fleet: "returns", repeatable: true },
      run() {
        run.commit([{ type: "choices_changed", choices: { agentConcurrency: Math.min(max, MAX_SET_BY_AGENT) } }]);
        const { maxConcurrent } = limitsIn(fleet.services);
        const why = maxConcurrent === MAX_SET_BY_AGENT ? "the most that you can set" : "the limit that the user set";
        const lowered = maxConcurrent < max ? `, which is ${why}` : "";
        return { text: `Up to ${counted(maxConcurrent, "sub-agent")} now run at once${lowered}.` };
      },
    }),
  });
