// What the user can do to agents. Each returns what to tell them, or throws why it cannot be done.

import { randomUUID } from "node:crypto";
import {
  type Agent,
  type Delegation,
  type Ending,
  type ImageRef,
  isLive,
  labelOf,
  liveAgents,
  mainOf,
  type NewEvent,
  nextRef,
  type Reply,
  type Run,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { oneLine, shortId } from "../../text/index.ts";
import { messageTo, noteTo } from "../journal/index.ts";
import { endingEvents, endRun } from "../loop/index.ts";
import type { Fleet } from "./fleet.ts";
import { pauseEvents, unpauseEvents } from "./map-controls.ts";
import { resumeAfterOutage, settleOutage } from "./resuming.ts";
import { prepareTask, restartEvents, startTurn } from "./runs.ts";
import { limitsIn, type SessionServices } from "./services.ts";

export function delegate(fleet: Fleet, delegation: Delegation, by: "user" | "program"): NonNullable<Reply["started"]> {
  const { state } = fleet.services.ledger;
  const { id, events } = prepareTask(fleet.services, mainOf(state), delegation, { by, background: by === "user" });
  const note = `The user started ${nextRef(state)} themselves, with the task: ${oneLine(delegation.task, 500)}`;
  const agent = fleet.enqueue({ id, events: by === "user" ? [...events, noteTo(state.mainId, note)] : events });
  return { agent: id, run: runOf(agent).number };
}

export interface UserMessage {
  text: string;
  key?: string;
  /** Of a skill or a command file: its text, and the rules that it grants. */
  expansion?: string;
  rules?: string[];
  images?: ImageRef[];
}

/** Rejects if a hook drops the message. */
export async function tellMain(
  services: SessionServices,
  { text, key, expansion, rules, images }: UserMessage,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, hooks } = services;
  function deliver(before: readonly NewEvent[]): void {
    if (key && ledger.state.received.includes(key)) return;
    settleOutage(services);
    const grants: NewEvent[] = rules?.length ? [{ type: "rules_granted", rules, forTurn: true }] : [];
    ledger.commit([
      ...before,
      messageTo(ledger.state.mainId, { kind: "user", text, expansion, images }, key),
      ...grants,
    ]);
  }
  return hooks ? (await hooks).onMessage(text, signal, deliver) : deliver([]);
}

/** What an outage ended goes on. With `retry`, so does a turn that failed for any reason. One that was stopped stays so. */
export function continueWork(services: SessionServices, retry: boolean): void {
  const { state } = services.ledger;
  resumeAfterOutage(services);
  if (retry && mainOf(state).runs.at(-1)?.status === "failed") startTurn(services);
}

export function interruptMain({ ledger, hooks }: SessionServices): void {
  void hooks?.then((each) => each.dropMessages());
  endRun(ledger, mainOf(ledger.state), { status: "stopped", reason: "interrupted by the user", result: null });
}

/** Returns when the steer will be read. */
export function checkSteerable(agent: Agent): string {
  const { status, closing } = runOf(agent);
  if (agent.map)
    throw refusal(
      `${labelOf(agent)} runs no model, so it takes no message. Steer one of its items, such as ${agent.ref}.0.`,
    );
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

export function steerAgent(
  services: SessionServices,
  agent: Agent,
  { text, key, expansion, images }: UserMessage,
): string {
  const receipt = checkSteerable(agent);
  if (images && runOf(agent).remote)
    throw refusal(`${labelOf(agent)} is on a worker, and an image cannot be sent there. Describe it in words.`);
  services.ledger.commit([messageTo(agent.id, { kind: "user", text, expansion, images }, key)]);
  return receipt;
}

/** Of a run that has ended: it waits to be resumed after a halt, or for a top-up, or for its model. */
export const mayGoOn = ({ holdsClaim, exhausted, outage }: Run): boolean => Boolean(holdsClaim || exhausted || outage);

export function stopAgent({ ledger }: SessionServices, agent: Agent, reason: string): string {
  if (isLive(agent)) {
    endRun(ledger, agent, { status: "stopped", reason, result: null });
    return `Stopped ${labelOf(agent)}.`;
  }
  const { holdsClaim, outage } = runOf(agent);
  if (!mayGoOn(runOf(agent))) return `${labelOf(agent)} had already ended (${runOf(agent).status}).`;
  ledger.commit([{ type: "agents_dismissed", agents: [agent.id] }]);
  return holdsClaim
    ? `Freed the claim of ${labelOf(agent)}.`
    : `${labelOf(agent)} will not go on ${outage ? "after the outage" : "when the budget is raised"}.`;
}

export function pauseAgent({ ledger }: SessionServices, agent: Agent): string {
  const { status } = runOf(agent);
  if (!isLive(agent)) throw refusal(`${labelOf(agent)} has ended (${status}), so it cannot be paused.`);
  if (runOf(agent).session)
    return `${labelOf(agent)} is a session of its own, and works on. Stop it, or pause its agents with flotilla attach ${shortId(agent.id)}.`;
  ledger.commit(pauseEvents(ledger.state, agent));
  if (agent.map) return `Paused ${labelOf(agent)}. Its items pause at the end of their steps.`;
  return status === "running" ? `${labelOf(agent)} will pause at the end of its step.` : `Paused ${labelOf(agent)}.`;
}

export function resumeAgent(services: SessionServices, agent: Agent, message?: string): string {
  const { id } = agent;
  const { status, pausing } = runOf(agent);
  let events: NewEvent[];
  if (status === "paused" || pausing) events = unpauseEvents(agent);
  else if (isLive(agent))
    throw refusal(`${labelOf(agent)} is ${status}, not paused. /agents steer ${agent.ref} <text> tells it something.`);
  else if (status === "completed" && !message)
    throw refusal(`${labelOf(agent)} has completed. Give it more to do: /agents resume ${agent.ref} <message>`);
  else events = restartEvents(services, agent, { by: "user" }, "At the user's word,");
  services.ledger.commit(message ? [...events, messageTo(id, { kind: "user", text: message })] : events);
  return `Resumed ${labelOf(agent)}.`;
}

/** Returns the agents that it stopped. */
export function halt({ ledger, hooks }: SessionServices): Agent[] {
  void hooks?.then((each) => each.dropMessages());
  const { state } = ledger;
  const stopped = liveAgents(state);
  const ending: Ending = { status: "stopped", reason: "halted by the user", result: null, keepsClaim: true };
  const tops = stopped.filter((agent) => [null, state.mainId].includes(runOf(agent).parent));
  const note = noteTo(
    state.mainId,
    "The user halted all work here. Do not go on with what came before unless they ask you to.",
  );
  ledger.commit([
    ...tops.flatMap((agent) => endingEvents(ledger, agent, ending)),
    ...(tops.length > 0 ? [note] : []),
    { type: "halted" },
  ]);
  return stopped;
}

/** The running loop is not touched: it only gets a parent, which takes over the chat. */
export function backgroundMain(services: SessionServices): Agent {
  const { ledger } = services;
  const { state } = ledger;
  const main = mainOf(state);
  if (!isLive(main)) throw refusal("The main agent is not at work, so there is nothing to move to the background.");
  const { pinned, progress } = ledger.contextOf(main.id);
  const request = main.inbox.find((message) => message.kind === "user")?.text;
  const description = oneLine((progress.opening === undefined && request) || pinned.at(-1) || "The chat's turn", 60);
  const [ref, successor] = [nextRef(state), randomUUID()];
  ledger.commit([
    {
      type: "agent_backgrounded",
      agent: main.id,
      ref,
      successor,
      model: services.agents.sessionModel.name,
      description,
      timeoutMs: limitsIn(services).timeoutMs,
    },
    noteTo(
      successor,
      `The user moved your work on their last request to the background, as sub-agent ${ref}. Do not repeat it: its result will come by itself.`,
    ),
  ]);
  return main;
}
