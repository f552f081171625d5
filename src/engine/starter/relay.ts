// Takes the place of the loop for a run that a worker does: it shows how that stands, asks its questions, and ends it.

import { agentOf, type Ending, FlotillaError, FOR_A_WORKER, type NewEvent } from "../../protocol/index.ts";
import type { RunStatus } from "../cluster/index.ts";
import { limitsIn, merge, type SessionServices } from "../fleet/index.ts";
import { closingOfCalls, type RunContext } from "../loop/index.ts";
import { judgeSpend } from "../policy/index.ts";
import { workOf } from "./collector.ts";
import { answerTo, passOn } from "./questions.ts";

export async function relay(
  services: SessionServices,
  run: RunContext,
  latest: () => RunStatus | undefined,
): Promise<void> {
  const { agent, state, record } = run;
  const statusNow = () => (agent.remote?.run === record.number ? latest() : undefined);
  /** The workflow has no room for its next request, and no larger share could make any. */
  function outOfBudget(): Ending | undefined {
    const { needs } = statusNow() ?? {};
    const verdict = needs && judgeSpend(state, limitsIn(services).budget, { ...needs, agent: agent.id }, []);
    if (verdict?.type !== "exhausted") return undefined;
    return { status: "incomplete", reason: verdict.reason, result: null, exhausted: verdict.exhausted };
  }
  for (;;) {
    const status = statusNow();
    if (status?.ending) return finish(services, run, status.ending);
    const ending = outOfBudget();
    if (ending) return run.end(ending);
    const question = status?.questions.find((each) => answerTo(state, agent, each) === undefined);
    // A session that has just been opened has read no status yet.
    const hasWorker = status ? !status.isParked : Boolean(agent.remote?.checkpoints);
    const waiting = status?.waiting ?? (hasWorker ? undefined : FOR_A_WORKER);
    const change = () => run.until(() => statusNow() !== status || outOfBudget() !== undefined);
    if (question) await passOn(services, run, question);
    else await (waiting ? run.wait(waiting, change) : change());
  }
}

/** Merges the work of a run that has completed, and keeps that of any other in a worktree. */
async function finish(services: SessionServices, run: RunContext, ending: Ending): Promise<void> {
  const { id, agent, state, ledger } = run;
  const { workflow } = agentOf(state, agent.item?.map ?? id);
  const work = workflow && workOf(agent, workflow);
  const collected = (): NewEvent[] => [
    ...closingOfCalls(ledger, id),
    { type: "remote_changed", agent: id, remote: null },
  ];
  try {
    if (work && ending.status === "completed") await merge(services, run, work);
    else if (work) await services.worktrees.restore(agent, work);
    run.end(ending, collected());
  } catch (error) {
    // Until its work is in a worktree, the run is not wholly collected.
    if (!(error instanceof FlotillaError) || !agent.worktree) throw error;
    run.end({ status: "failed", reason: error.message, result: null }, collected());
  }
}
