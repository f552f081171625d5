// Runs that ended for want of budget or of a model go on by themselves once that may have changed.

import { namesOf } from "../../display/index.ts";
import { type Agent, labelOf, mainOf, type Run, runOf, subagentsOf, tokensOf } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { isToppedUp } from "../policy/index.ts";
import { restartEvents, startTurn } from "./runs.ts";
import { limitsIn, type SessionServices } from "./services.ts";

/** At least 1 of each, since 0 would be no limit. */
export const limitsLeftOf = ({ maxSteps, steps, maxTokens, treeTokens }: Run): Pick<Run, "maxSteps" | "maxTokens"> => ({
  maxSteps: Math.max(1, maxSteps - steps),
  maxTokens: maxTokens && Math.max(1, maxTokens - treeTokens),
});

/** `why` begins the sentence that tells the agents. */
function resumeWhere(services: SessionServices, isDue: (run: Run) => boolean | undefined, why: string): void {
  const { ledger } = services;
  const { state } = ledger;
  const goesOn = ({ runs }: Agent) => runs.slice(-1).some(isDue);
  if (goesOn(mainOf(state))) startTurn(services);
  for (const agent of subagentsOf(state).filter(goesOn)) {
    const { by } = runOf(agent);
    const left = limitsLeftOf(runOf(agent));
    try {
      ledger.commit(restartEvents(services, agent, { by: by === "program" ? by : "runtime", ...left }, why));
    } catch (error) {
      ledger.publish({ type: "warning", text: `${labelOf(agent)} cannot go on: ${messageOf(error)}` });
    }
  }
}

export function resumeToppedUp(services: SessionServices): void {
  const { budget } = limitsIn(services);
  resumeWhere(services, ({ exhausted }) => exhausted && isToppedUp(exhausted, budget), "The budget was raised, so");
}

export function resumeAfterOutage(services: SessionServices): void {
  const runs = Object.values(services.ledger.state.agents).flatMap((agent) => agent.runs);
  if (!runs.some(({ outage }) => outage)) return;
  // The server may still be away, and is then waited for again.
  for (const name of new Set(runs.flatMap(({ usage, model }) => (tokensOf(usage) > 0 ? model : []))))
    services.setup.models.find(name)?.limiter.recallAnswer();
  resumeWhere(services, ({ outage }) => outage, "The model was out, and is tried again now, so");
}

/** A new message takes up what an outage ended, unless the main agent has lived to see those failures and deal with them. */
export function settleOutage(services: SessionServices): void {
  const { ledger } = services;
  if (mainOf(ledger.state).runs.at(-1)?.outage) {
    resumeAfterOutage(services);
    return;
  }
  const ended = subagentsOf(ledger.state).filter((agent) => runOf(agent).outage);
  if (ended.length === 0) return;
  ledger.commit([{ type: "agents_dismissed", agents: ended.map(({ id }) => id) }]);
  const text = `An outage ended ${namesOf(ended)}, which the main agent has been told. /agents resume <id> goes on with one.`;
  ledger.publish({ type: "warning", text });
}
