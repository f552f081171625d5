import * as z from "zod";
import { prepareMessage } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { words } from "./arguments.ts";

export const sendMessage = (): Tool =>
  defineTool({
    name: "send_message",
    description:
      'Steer a working sub-agent of yours or answer its question. With to: "parent", send a finding that cannot wait for your report.',
    input: z.strictObject({ to: words, text: words }),
    plan: ({ to, text }, { run, conclude }) => ({
      label: to,
      effects: { fleet: "returns", repeatable: true },
      run() {
        const { receipt, events } = prepareMessage(run, to, text);
        return conclude({ text: receipt }, events);
      },
    }),
  });
