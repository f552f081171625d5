import * as z from "zod";
import { describeAgent, isLive, quote, refusal, runOf, startWeighing } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../agent/index.ts";
import { wholeNumber, words } from "./arguments.ts";

export const readAgent: Tool = defineTool({
  name: "read_agent",
  description: "Page through a sub-agent's full result.",
  input: z.strictObject({ id: words, offset: wholeNumber(0).optional().describe("In characters") }),
  plan: ({ id, offset = 0 }, { fleet, room }) => ({
    label: id,
    effects: { fleet: "returns", repeatable: true },
    run() {
      const agent = fleet.find(id);
      const { result } = runOf(agent);
      if (!result) return { text: `${describeAgent(agent)}. It has no result${isLive(agent) ? " yet" : ""}.` };
      if (offset >= result.length) throw refusal(`The result of ${agent.ref} has only ${result.length} characters.`);
      const page = startWeighing(result.slice(offset), room);
      const end = offset + page.length;
      const more =
        end < result.length
          ? `\n[Characters ${offset}-${end} of ${result.length}. The rest starts at offset ${end}.]`
          : "";
      return { text: `${describeAgent(agent)}\n${quote(page)}${more}`, fitted: true };
    },
  }),
});
