import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import { type Agent, agentOf, isLive, subagentsOf } from "../../protocol/index.ts";
import { awaitAgents, collectResults, findBelow } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { listOf, seconds, words } from "./arguments.ts";

export const waitAgents = (): Tool =>
  defineTool({
    name: "wait_agents",
    description: "Wait for sub-agents to end, by default all of yours, and get their results. Waiting costs nothing.",
    input: z.strictObject({ ids: listOf(words, 200).optional(), timeout_seconds: seconds.optional() }),
    plan: ({ ids = [], timeout_seconds }, { run, agent, state, room, resumed, conclude }) => ({
      label: ids.join(" "),
      effects: { fleet: "waits", repeatable: true },
      async run() {
        const undelivered = () =>
          new Set(agent.inbox.flatMap((message) => (message.kind === "result" ? message.from : [])));
        const own = new Set([...agent.childIds, ...[...undelivered()].filter((id) => !isLive(agentOf(state, id)))]);
        const targets =
          ids.length > 0
            ? [...new Set(ids.map((id) => findBelow(run, id)))]
            : subagentsOf(state).filter(({ id }) => own.has(id));
        const timeoutMs = timeout_seconds === undefined ? undefined : timeout_seconds * 1000;
        await awaitAgents(run, targets, { timeoutMs, resumed });

        const { text, letters, senders } = collectResults(run, targets, room);
        const onTheirWay = undelivered();
        const isFollowing = (target: Agent) => !isLive(target) && onTheirWay.has(target.id);
        const rest = targets.filter((target) => isLive(target) || !senders.has(target.id));
        const following = rest.filter(isFollowing);
        const lines = rest
          .filter((target) => !isFollowing(target))
          .map((target) => `${describeAgent(target)}${isLive(target) ? "" : "; read_agent shows its result"}`);
        if (following.length > 0)
          lines.push(`Ended, with results to follow: ${following.map(({ ref }) => ref).join(", ")}.`);
        const report = [lines.join("\n"), text].filter(Boolean).join("\n\n") || "You have no sub-agent to wait for.";
        return conclude({ text: report, letters, fitted: true });
      },
    }),
  });
