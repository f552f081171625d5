// The task board: background shell jobs and agents in one list, and the commands that stop everything.

import { describeJobState, placeAfter } from "../../../display/index.ts";
import { type Agent, agentOf, findAgent, labelOf, MAIN_REF, refusal, runOf } from "../../../protocol/index.ts";
import { counted, formatTable, joinWithAnd, oneLine, shortId } from "../../../text/index.ts";
import { backgroundMain, halt, stopAgent } from "../../fleet/index.ts";
import { noteTo } from "../../journal/index.ts";
import type { CommandContext, Handlers } from "../context.ts";
import { startForUser } from "../shell.ts";

export const boardCommands: Handlers<"bg" | "bg current" | "bg list" | "bg cancel" | "halt" | "stop"> = {
  async bg(services, command) {
    const { ledger } = services;
    const { id } = await startForUser(services, command, true);
    ledger.commit([noteTo(ledger.state.mainId, `The user started the shell job ${id}: ${oneLine(command)}`)]);
    return { text: `Started job ${id}: ${oneLine(command, 100)}`, job: id };
  },

  "bg current": (services) =>
    `The turn goes on in the background as ${labelOf(backgroundMain(services))}. The chat is free.`,

  "bg list"(services) {
    const { state } = services.ledger;
    const rows = state.board.map((id) => {
      const job = state.jobs[id];
      if (job) return [job.id, "shell", describeJobState(job), oneLine(job.command, 80)];
      const agent = agentOf(state, id);
      return [
        agent.ref,
        runOf(agent).session ? `session ${shortId(id)}` : agent.kind,
        runOf(agent).status + placeAfter(state, agent),
        oneLine(runOf(agent).description, 80),
      ];
    });
    return formatTable(rows) || "The task board is empty.";
  },

  async "bg cancel"(services, id) {
    const { state } = services.ledger;
    if (!/^j\d+$/i.test(id)) return stopAgent(services, findAgent(state, id), "cancelled by the user");
    const job = state.jobs[id.toLowerCase()];
    if (!job) throw refusal(`There is no job ${oneLine(id, 20)}. /bg list shows them.`);
    const answer = job.end ? `${job.id} had already ended (${describeJobState(job)}).` : `Cancelled ${job.id}.`;
    await services.workspaces.jobs.stop(job.id, "cancelled by the user");
    return answer;
  },

  halt(services) {
    const stopped = halt(services);
    const { state } = services.ledger;
    const claims = state.haltedIds.length > 0 ? " Claims stay until /stop." : "";
    const resume = stopped.some(({ id }) => id !== state.mainId) ? " /agents resume all goes on." : "";
    return `${tally("Halted", stopped, 0)}${claims}${resume}`;
  },

  stop: stopEverything,
};

export async function stopEverything(services: CommandContext): Promise<string> {
  const {
    ledger,
    workspaces: { jobs },
  } = services;
  const running = Object.values(ledger.state.jobs).filter(({ background, end }) => background && !end).length;
  const stopped = halt(services);
  ledger.commit([{ type: "agents_dismissed", agents: [...ledger.state.haltedIds] }, { type: "board_cleared" }]);
  await jobs.stopAll("stopped by the user");
  return `${tally("Stopped", stopped, running)} Claims are released, and the task board is clear.`;
}

function tally(verb: string, agents: readonly Agent[], jobs: number): string {
  const subagents = agents.filter(({ ref, map, item }) => ref !== MAIN_REF && !map && !item).length;
  const maps = agents.filter(({ map }) => map).length;
  const parts = [
    agents.some(({ ref }) => ref === MAIN_REF) && "the main agent",
    maps > 0 && counted(maps, "map"),
    subagents > 0 && counted(subagents, "sub-agent"),
    jobs > 0 && counted(jobs, "shell job"),
  ].filter((part) => part !== false);
  return parts.length > 0 ? `${verb} ${joinWithAnd(parts)}.` : "Nothing was at work.";
}
