// What an agent does to the fleet, through its tools. It commands only those below it.

import { type AgentRun, runAt } from "../../display/index.ts";
import {
  type Agent,
  callKey,
  type Delegation,
  type FleetState,
  findAgent,
  labelOf,
  lineageOf,
  type NewEvent,
  type Run,
  refusal,
  runOf,
  runOfResult,
} from "../../protocol/index.ts";
import { counted } from "../../text/index.ts";
import { messageTo } from "../journal/index.ts";
import { type RunContext, readMessages, type ToolContext } from "../loop/index.ts";
import { checkSteerable } from "./controls.ts";
import type { Fleet } from "./fleet.ts";
import { type NewRun, type Origin, prepareSession, prepareTask } from "./runs.ts";

/** The tool call that is acting. */
type Caller = Pick<ToolContext, "run" | "call">;

/** A finding or question reaches its reader whole, so it has to be short. */
const LONGEST_FINDING = 8000;

/** A start is keyed by its call, so a call that is made again after a crash finds the run that it started. */
export const spawnOf = ({ run, call }: Caller): FleetState["spawns"][string] | undefined =>
  run.state.spawns[callKey(run.id, call)];

export function findBelow(
  { state, agent: self, isMain }: RunContext,
  handle: string,
  find: typeof findAgent = findAgent,
): Agent {
  const agent = find(state, handle);
  if (lineageOf(state, agent.id).indexOf(self) > 0) return agent;
  const instead = isMain ? "" : ' Send what it should know to "parent".';
  throw refusal(`${labelOf(agent)} is not one of your sub-agents.${instead}`);
}

/** Resolves once the earlier calls of the reply have started their agents, so that this one can name them. */
export async function awaitEarlierStarts({ run, call }: Caller): Promise<void> {
  const { pending } = run.context;
  const tool = pending.get(call)?.call.tool;
  for (const earlier of pending.values()) {
    if (earlier.call.id === call) return;
    const hasStarted = () => earlier.result !== undefined || spawnOf({ run, call: earlier.call.id }) !== undefined;
    if (earlier.call.tool === tool && !hasStarted()) await run.until(hasStarted);
  }
}

function prepare(
  fleet: Fleet,
  { run, call }: Caller,
  delegation: Delegation,
  origin: Omit<Origin, "by" | "call">,
): NewRun {
  if (delegation.resume) findBelow(run, delegation.resume);
  const task = prepareTask(fleet.services, run.agent, delegation, { ...origin, by: "agent", call });
  for (const handle of delegation.after ?? []) findBelow(run, handle);
  return task;
}

/** Throws whatever would refuse the delegation. */
export function checkSubagent(fleet: Fleet, caller: Caller, delegation: Delegation): void {
  if (!spawnOf(caller)) prepare(fleet, caller, delegation, { background: true });
}

export const startSubagent = (
  fleet: Fleet,
  caller: Caller,
  delegation: Delegation,
  origin: Omit<Origin, "by" | "call">,
): AgentRun => startOnce(fleet, caller, () => prepare(fleet, caller, delegation, origin));

/** Starts a background session, and returns its proxy. */
export const startProxy = (fleet: Fleet, caller: Caller, task: string, pane: boolean): AgentRun =>
  startOnce(fleet, caller, () => prepareSession(fleet.services, caller.run.agent, { task, pane, call: caller.call }));

function startOnce(fleet: Fleet, caller: Caller, prepareRun: () => NewRun): AgentRun {
  caller.run.signal.throwIfAborted();
  const spawn = spawnOf(caller);
  if (spawn) return runAt(caller.run.state, spawn);
  const agent = fleet.enqueue(prepareRun());
  return { agent, run: runOf(agent) };
}

/** Results as the model reads them, the ids of the inbox messages that they are, and the agents that sent those. */
export interface Collected {
  text: string;
  letters: string[];
  senders: Set<string>;
}

/** The undelivered results of these agents, or `only` that of one run. */
export function collectResults(
  { state, agent: self, context }: RunContext,
  agents: readonly Agent[],
  room: number,
  only?: Run,
): Collected {
  const wanted = new Set(agents.map(({ id }) => id));
  // A foreground call that is still open takes its own result.
  const isAwaited = ({ background, call = "" }: Run) =>
    !background && context.pending.has(call) && !context.pending.get(call)?.result;
  const results = self.inbox
    .filter((message) => message.kind === "result")
    .filter((message) => wanted.has(message.from))
    .filter((message) => (only ? runOfResult(state, message) === only : !isAwaited(runOfResult(state, message))));
  const blocks = readMessages(state, self, results, room);
  const taken = results.slice(0, blocks.length);
  return {
    text: blocks.map(({ text }) => text).join("\n\n"),
    letters: taken.map(({ id }) => id),
    senders: new Set(taken.map(({ from }) => from)),
  };
}

/** What to tell the sender, and the events that deliver the message. */
interface Sending {
  receipt: string;
  events: NewEvent[];
}

export function prepareMessage(run: RunContext, to: string, text: string): Sending {
  const { state, agent: self } = run;
  const parent = run.record.parent === null ? undefined : lineageOf(state, self.id)[1];
  const meansParent = ["parent", parent?.ref, parent?.id].includes(to.trim().toLowerCase());
  return meansParent ? report(self, parent, text) : steer(state, self, findBelow(run, to), text);
}

export function checkShort(text: string): void {
  if (text.length > LONGEST_FINDING)
    throw refusal(
      `That is longer than ${counted(LONGEST_FINDING, "character")}. Shorten it, and keep the details for your report.`,
    );
}

function report(sender: Agent, parent: Agent | undefined, text: string): Sending {
  if (!parent || runOf(sender).by === "program") throw refusal("You have no parent to send to. Put it in your reply.");
  checkShort(text);
  return {
    receipt: "Sent. Go on with your task.",
    events: [messageTo(parent.id, { kind: "finding", from: sender.id, text })],
  };
}

function steer(state: FleetState, sender: Agent, target: Agent, text: string): Sending {
  const question = Object.values(state.questions).find(({ agent, to }) => agent === target.id && to === "agent");
  const isUnread = sender.inbox.some(({ id }) => id === question?.id);
  if (question && sender.id === state.mainId && !isUnread)
    return {
      receipt: `${target.ref} has your answer.`,
      events: [{ type: "question_closed", question: question.id, answer: text }],
    };
  return { receipt: checkSteerable(target), events: [messageTo(target.id, { kind: "steer", from: sender.id, text })] };
}
