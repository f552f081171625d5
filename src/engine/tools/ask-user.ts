import * as z from "zod";
import { oneLine } from "../../text/index.ts";
import { ask, checkShort } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { listOf, words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

const MAX_OPTIONS = 12;

export const askUser = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "ask_user",
    description: "Ask the user something that only they can decide. They may answer in their own words.",
    input: z.strictObject({ question: words, options: listOf(words, MAX_OPTIONS).optional() }),
    plan: ({ question, options = [] }, { run, call }) => ({
      label: question,
      effects: { fleet: "waits", repeatable: true },
      async run() {
        checkShort(question + options.join(""));
        const query = { text: question, options: options.map((option) => oneLine(option, 500)) };
        const answer = await ask(fleet.services, run, call, { kind: "question", ...query });
        if (answer !== null) return { text: `Answer: ${answer}` };
        return {
          ok: false,
          text: "Nobody answered. Decide for yourself, go on, and say in your report what you assumed.",
        };
      },
    }),
  });
