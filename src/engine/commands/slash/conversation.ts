// Commands that act on the conversation as a whole.

import { type Menu, mainOf, misuse, refusal, textIn } from "../../../protocol/index.ts";
import { formatCount } from "../../../text/index.ts";
import { newMainAgent } from "../../journal/index.ts";
import { hasHistory, promptTokens } from "../../loop/index.ts";
import { ModelError } from "../../models/index.ts";
import type { Handlers } from "../context.ts";
import { sendMessage } from "../messages.ts";
import { stopEverything } from "./board.ts";
import { describeContext } from "./context-report.ts";

const INIT = `Write an AGENTS.md at the top of this project, for the coding agents that will work here. If there is one, improve it and keep what still holds. If there is a CLAUDE.md, take over what it says, since AGENTS.md is read in its place.
First read the README, the build and test configuration, any other agent's rules and a few central files.
Put in only what you have seen to be true and what is not obvious: the commands that build, lint and test (and that run one test), how the code is laid out, the conventions, and the traps. Keep it under 60 lines, with no general advice.`;

const RESET: Menu = {
  title: "Stop every agent and job, and clear the conversation?",
  command: "/reset",
  options: [{ label: "No, keep it" }, { label: "Yes, reset", value: "confirm" }],
};

export const conversationCommands: Handlers<"reset" | "compact" | "context" | "copy" | "init"> = {
  context: describeContext,

  copy({ ledger }) {
    const replies = ledger.conversationOf(ledger.state.mainId).filter((event) => event.type === "replied");
    const text = replies.map(({ parts }) => textIn(parts)).findLast(Boolean);
    if (!text) throw refusal("There is no answer to copy yet.");
    return { text, isForClipboard: true };
  },

  async init(services) {
    await sendMessage(services, { text: "/init", expansion: INIT }, new AbortController().signal);
    return {};
  },

  async reset(services, word?: string) {
    const { ledger } = services;
    if (!word)
      return {
        text: "This stops every agent and job, and clears the conversation. /reset confirm does it.",
        menu: RESET,
      };
    if (!/^(confirm|yes)$/i.test(word)) throw misuse("Usage: /reset [confirm]");
    // The new conversation begins before the jobs have ended, so that nothing written meanwhile goes to the old one.
    const stopped = stopEverything(services);
    ledger.commit([newMainAgent(mainOf(ledger.state).kind)]);
    await stopped;
    return "Everything is stopped, and the conversation is cleared.";
  },

  async compact(services) {
    const main = mainOf(services.ledger.state);
    const context = services.ledger.contextOf(main.id);
    if (!hasHistory(context)) return "There is nothing to compact.";
    const size = () => formatCount(promptTokens(services.agents.configFor(main), context));
    const before = size();
    const isDone = await services.fleet.compactMain().catch((error: unknown) => {
      throw error instanceof ModelError ? refusal(`Nothing was compacted. ${error.message}`) : error;
    });
    if (!isDone) return "The conversation will be compacted before the main agent's next step.";
    return `Compacted the conversation. A request is now about ${size()} tokens, from ${before}.`;
  },
};
