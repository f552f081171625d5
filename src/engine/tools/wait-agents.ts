import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import { type Agent, isLive, runOf, subagentsOf } from "../../protocol/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { listOf, seconds, words } from "./arguments.ts";

export const waitAgents: Tool = defineTool({
  name: "wait_agents",
  description: "Wait for sub-agents to end, by default all of yours, and get their results. Waiting costs nothing.",
  input: z.strictObject({ ids: listOf(words, 200).optional(), timeout_seconds: seconds.optional() }),
  plan: ({ ids = [], timeout_seconds }, { agent, state, fleet, room, resumed, conclude }) => ({
    label: ids.join(" "),
    effects: { fleet: "waits", repeatable: true },
    async run() {
      const undelivered = agent.inbox.flatMap((letter) => (letter.kind === "result" ? letter.from : []));
      const own = subagentsOf(state).filter((other) =>
        isLive(other)
          ? runOf(other).parent === agent.id && runOf(other).by !== "program"
          : undelivered.includes(other.id),
      );
      const targets = ids.length > 0 ? [...new Set(ids.map(fleet.find))] : own;
      await fleet.awaitAgents(targets, {
        timeoutMs: timeout_seconds === undefined ? undefined : timeout_seconds * 1000,
        resumed,
      });

      const { text, letters, senders } = fleet.collect(targets, room);
      const isOnItsWay = ({ id }: Agent) =>
        agent.inbox.some((letter) => letter.kind === "result" && letter.from === id);
      const rest = targets.filter((target) => isLive(target) || !senders.includes(target.id));
      const following = rest.filter((target) => !isLive(target) && isOnItsWay(target));
      const lines = rest
        .filter((target) => !following.includes(target))
        .map((target) => `${describeAgent(target)}${isLive(target) ? "" : "; read_agent shows its result"}`);
      if (following.length > 0)
        lines.push(`Ended, with results to follow: ${following.map(({ ref }) => ref).join(", ")}.`);
      const report = [lines.join("\n"), text].filter(Boolean).join("\n\n") || "You have no sub-agent to wait for.";
      return conclude({ text: report, letters, fitted: true });
    },
  }),
});
