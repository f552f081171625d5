import * as z from "zod";
import { defineTool, type Tool } from "../loop/index.ts";
import { listOf, words } from "./arguments.ts";

const MOST_OPTIONS = 12;

export const askUser: Tool = defineTool({
  name: "ask_user",
  description: "Ask the user something that only they can decide. They may answer in their own words.",
  input: z.strictObject({ question: words, options: listOf(words, MOST_OPTIONS).optional() }),
  plan: ({ question, options = [] }, { fleet }) => ({
    label: question,
    effects: { fleet: "waits", repeatable: true },
    async run() {
      const answer = await fleet.ask(question, options);
      if (answer !== null) return { text: `Answer: ${answer}` };
      return {
        ok: false,
        text: "Nobody answered. Decide for yourself, go on, and say in your report what you assumed.",
      };
    },
  }),
});
