import * as z from "zod";
import { resultPage } from "../../display/index.ts";
import { agentOf, findAgentOrItem } from "../../protocol/index.ts";
import { findBelow } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { readItem } from "../map/index.ts";
import { wholeNumber, words } from "./arguments.ts";

export const readAgent = (): Tool =>
  defineTool({
    name: "read_agent",
    description: "Page through a sub-agent's full result.",
    input: z.strictObject({ id: words, offset: wholeNumber(0).optional().describe("In characters") }),
    plan: ({ id, offset = 0 }, { run, room }) => ({
      label: id,
      effects: { fleet: "returns", repeatable: true },
      run() {
        const found = findBelow(run, id, findAgentOrItem);
        const agent = found.item ? agentOf(readItem(run.ledger, found).state, found.id) : found;
        return { text: resultPage(agent, offset, room), fitted: true };
      },
    }),
  });
