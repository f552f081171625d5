import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { wholeNumber } from "./arguments.ts";

export const setConcurrency: Tool = defineTool({
  name: "set_concurrency",
  description: "Set how many sub-agents run at once, from 1 to 10. The rest queue.",
  input: z.strictObject({ max: wholeNumber(1) }),
  plan: ({ max }, { fleet }) => ({
    label: String(max),
    effects: { fleet: "returns", repeatable: true },
    run: () => ({ text: fleet.setConcurrency(max) }),
  }),
});
