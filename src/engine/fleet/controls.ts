// What the user can do to agents. Each returns what to tell them, or throws why it cannot be done.

import { randomUUID } from "node:crypto";
import {
  type Agent,
  agentOf,
  type Delegation,
  type Ending,
  isLive,
  labelOf,
  liveAgents,
  mainOf,
  type NewEvent,
  nextRef,
  type Reply,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { oneLine, shortId } from "../../text/index.ts";
import { messageTo, noteTo } from "../loop/index.ts";
import { goOnAfterOutage, settleOutage } from "./resuming.ts";
import { endRun, restart, startTask, startTurn } from "./runs.ts";
import type { Crew } from "./services.ts";

type Started = NonNullable<Reply["started"]>;

export function launch(crew: Crew, { id, facts: events }: { id: string; facts: NewEvent[] }): Started {
  const { ledger } = crew.around;
  ledger.commit(events);
  const { number, warning } = runOf(agentOf(ledger.state, id));
  if (warning) ledger.publish({ type: "warning", text: `${agentOf(ledger.state, id).ref}: ${warning}` });
  crew.admit(id);
  return { agent: id, run: number };
}

export function delegate(crew: Crew, delegation: Delegation, by: "user" | "program"): Started {
  const { state } = crew.around.ledger;
  const { id, facts: events } = startTask(crew.around, mainOf(state), delegation, { by, background: by === "user" });
  const note = `The user started ${nextRef(state)} themselves, with the task: ${oneLine(delegation.task, 500)}`;
  return launch(crew, { id, facts: by === "user" ? [...events, noteTo(state.mainId, note)] : events });
}

export function tellMain({ around }: Crew, text: string, key?: string): void {
  const { ledger } = around;
  settleOutage(around);
  ledger.commit([messageTo(ledger.state.mainId, { kind: "user", text }, key)]);
}

/** What an outage ended goes on. With `retry`, so does a turn that failed for any reason. One that was stopped stays so. */
export function continueWork({ around }: Crew, retry: boolean): void {
  const { state } = around.ledger;
  goOnAfterOutage(around);
  if (retry && mainOf(state).runs.at(-1)?.status === "failed")
    around.ledger.commit(startTurn(state, around.sessionModel()));
}

export function interruptMain(crew: Crew): void {
  crew.end(mainOf(crew.around.ledger.state), { status: "stopped", reason: "interrupted by the user", result: null });
}

/** Returns when the steer will be read. */
export function checkSteerable(agent: Agent): string {
  const { status, closing } = runOf(agent);
  if (!isLive(agent))
    throw refusal(
      `${labelOf(agent)} has ended (${status}), so it cannot be steered. Resume it with the message instead.`,
    );
  if (closing)
    throw refusal(
      `${labelOf(agent)} is writing its last report, so it cannot be steered. Resume it once it has ended.`,
    );
  return `${agent.ref} will read it before its next request${status === "paused" ? ", once it is resumed" : ""}.`;
}

export function steerAgent({ around }: Crew, agent: Agent, text: string, key?: string): string {
  const receipt = checkSteerable(agent);
  around.ledger.commit([messageTo(agent.id, { kind: "user", text }, key)]);
  return receipt;
}

export function stopAgent(crew: Crew, agent: Agent, reason: string): string {
  if (isLive(agent)) {
    crew.end(agent, { status: "stopped", reason, result: null });
    return `Stopped ${labelOf(agent)}.`;
  }
  const { holdsClaim, exhausted, outage } = runOf(agent);
  if (!holdsClaim && !exhausted && !outage) return `${labelOf(agent)} had already ended (${runOf(agent).status}).`;
  crew.around.ledger.commit([{ type: "agents_dismissed", agents: [agent.id] }]);
  return holdsClaim
    ? `Freed the claim of ${labelOf(agent)}.`
    : `${labelOf(agent)} will not go on ${outage ? "after the outage" : "when the budget is raised"}.`;
}

export function pauseAgent({ around: { ledger } }: Crew, agent: Agent): string {
  const { status } = runOf(agent);
  if (!isLive(agent)) throw refusal(`${labelOf(agent)} has ended (${status}), so it cannot be paused.`);
  if (runOf(agent).session)
    return `${labelOf(agent)} is a session of its own, and works on. Stop it, or pause its agents with flotilla attach ${shortId(agent.id)}.`;
  if (status === "running") {
    ledger.commit([{ type: "pause_changed", agent: agent.id, pausing: true }]);
    return `${labelOf(agent)} will pause at the end of its step.`;
  }
  if (status !== "paused") ledger.commit([{ type: "status_changed", agent: agent.id, status: "paused" }]);
  return `Paused ${labelOf(agent)}.`;
}

export function resumeAgent({ around }: Crew, agent: Agent, message?: string): string {
  const { id } = agent;
  const { status, pausing } = runOf(agent);
  let events: NewEvent[];
  if (status === "paused") events = [{ type: "status_changed", agent: id, status: "queued" }];
  else if (pausing) events = [{ type: "pause_changed", agent: id, pausing: false }];
  else if (isLive(agent))
    throw refusal(`${labelOf(agent)} is ${status}, not paused. /agents steer ${agent.ref} <text> tells it something.`);
  else if (status === "completed" && !message)
    throw refusal(`${labelOf(agent)} has completed. Give it more to do: /agents resume ${agent.ref} <message>`);
  else events = restart(around, agent, { by: "user" }, "At the user's word,");
  around.ledger.commit(message ? [...events, messageTo(id, { kind: "user", text: message })] : events);
  return `Resumed ${labelOf(agent)}.`;
}

/** Returns the agents that it stopped. */
export function halt({ around: { ledger } }: Crew): Agent[] {
  const { state } = ledger;
  const stopped = liveAgents(state);
  const ending: Ending = { status: "stopped", reason: "halted by the user", result: null, keepsClaim: true };
  const tops = stopped.filter((agent) => [null, state.mainId].includes(runOf(agent).parent));
  const note = noteTo(
    state.mainId,
    "The user halted all work here. Do not go on with what came before unless they ask you to.",
  );
  ledger.commit([
    ...tops.flatMap((agent) => endRun(ledger, agent, ending)),
    ...(tops.length > 0 ? [note] : []),
    { type: "halted" },
  ]);
  return stopped;
}

/** The running loop is not touched: it only gets a parent, which takes over the chat. */
export function backgroundMain({ around }: Crew): Agent {
  const { ledger } = around;
  const { state } = ledger;
  const main = mainOf(state);
  if (!isLive(main)) throw refusal("The main agent is not at work, so there is nothing to move to the background.");
  const { pinned, progress } = ledger.contextOf(main.id);
  const request = main.inbox.find((letter) => letter.kind === "user")?.text;
  const description = oneLine((progress.opening === undefined && request) || pinned.at(-1) || "The chat's turn", 60);
  const [ref, successor] = [nextRef(state), randomUUID()];
  ledger.commit([
    {
      type: "agent_backgrounded",
      agent: main.id,
      ref,
      successor,
      model: around.sessionModel(),
      description,
      timeoutMs: around.limits().timeoutMs,
    },
    noteTo(
      successor,
      `The user moved your work on their last request to the background, as sub-agent ${ref}. Do not repeat it: its result will come by itself.`,
    ),
  ]);
  return main;
}
