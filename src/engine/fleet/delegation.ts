// What an agent can do to the fleet. It commands only those below it.
import {
  type Agent,
  agentOf,
  callKey,
  type Delegation,
  type FleetState,
  findAgent,
  labelOf,
  lineageOf,
  type NewEvent,
  refusal,
  runNumbered,
  runOf,
} from "../../protocol/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import { type FleetDesk, type Host, messageTo, readMessages } from "../loop/index.ts";
import { MOST_AN_AGENT_MAY_SET } from "../policy/index.ts";
import { checkSteerable, launch, stopAgent } from "./controls.ts";
import { compileSchema } from "./output-schema.ts";
import { startSession } from "./proxy.ts";
import { ask } from "./questions.ts";
import { type Origin, startTask } from "./runs.ts";
import type { Crew } from "./services.ts";
import { awaitAgents, awaitRun } from "./waiting.ts";

/** A finding or question reaches its reader whole, so it has to be short. */
const LONGEST_FINDING = 8000;

export function deskFor(crew: Crew, host: Host, call: string): FleetDesk {
  const { around } = crew;
  const { ledger } = host;
  const { state } = ledger;
  const self = agentOf(state, host.id);
  const spawned = () => state.spawns[callKey(self.id, call)];

  function find(handle: string): Agent {
    const agent = findAgent(state, handle);
    if (lineageOf(state, agent.id).indexOf(self) > 0) return agent;
    const instead = self.id === state.mainId ? "" : ' Send what it should know to "parent".';
    throw refusal(`${labelOf(agent)} is not one of your sub-agents.${instead}`);
  }

  function prepare(delegation: Delegation, origin: Omit<Origin, "by" | "call">) {
    if (delegation.resume) find(delegation.resume);
    const task = startTask(around, self, delegation, { ...origin, by: "agent", call });
    for (const handle of delegation.after ?? []) find(handle);
    return task;
  }

  return {
    find,
    kindOf: (delegation) => around.kindOf(delegation),
    findKinds: (query) => around.findKinds(query),
    async ready({ after, outputSchema }) {
      if (outputSchema) await compileSchema(outputSchema);
      const { pending } = ledger.contextOf(self.id);
      const index = pending.findIndex((each) => each.call.id === call);
      const earlier = after
        ? pending.slice(0, index).filter((each) => each.call.tool === pending[index]?.call.tool)
        : [];
      await ledger.until(
        () => earlier.every((each) => each.result || state.spawns[callKey(self.id, each.call.id)]),
        host.signal,
      );
    },
    vet: (delegation) => void (spawned() ?? prepare(delegation, { background: true })),
    delegate(delegation, origin) {
      host.signal.throwIfAborted();
      const spawn = spawned() ?? launch(crew, prepare(delegation, origin));
      const agent = agentOf(state, spawn.agent);
      return { agent, run: runNumbered(agent, spawn.run) };
    },
    startSession(task, pane) {
      host.signal.throwIfAborted();
      return agentOf(state, (spawned() ?? launch(crew, startSession(around, self, { task, pane, call }))).agent);
    },
    awaitRun: (agent, run) => awaitRun(host, agent, run),
    awaitAgents: (agents, options) => awaitAgents(host, agents, options),
    collect(agents, room, run) {
      // A foreground call that is still open takes its own result.
      const open = ledger.contextOf(self.id).pending.flatMap((pending) => (pending.result ? [] : pending.call.id));
      const results = self.inbox
        .filter((letter) => letter.kind === "result")
        .filter((letter) => {
          const source = agents.find(({ id }) => id === letter.from)?.runs[letter.run - 1];
          return source && (run ? source === run : source.background || !open.includes(source.call ?? ""));
        });
      const blocks = readMessages(state, self, results, room);
      const taken = results.slice(0, blocks.length);
      return {
        text: blocks.map(({ text }) => text).join("\n\n"),
        letters: taken.map(({ id }) => id),
        senders: taken.map(({ from }) => from),
      };
    },
    stop: (agent) => void stopAgent(crew, agent, `stopped by ${labelOf(self)}`),
    address(to, text) {
      const parent = runOf(self).parent === null ? undefined : lineageOf(state, self.id)[1];
      const meansParent = ["parent", parent?.ref, parent?.id].includes(to.trim().toLowerCase());
      return meansParent ? report(self, parent, text) : steer(state, self, find(to), text);
    },
    setConcurrency(max) {
      host.commit([{ type: "choices_changed", choices: { agentConcurrency: Math.min(max, MOST_AN_AGENT_MAY_SET) } }]);
      const { maxConcurrent } = around.limits();
      const why = maxConcurrent === MOST_AN_AGENT_MAY_SET ? "the most that you can set" : "the limit that the user set";
      return `Up to ${counted(maxConcurrent, "sub-agent")} now run at once${maxConcurrent < max ? `, which is ${why}` : ""}.`;
    },
    ask(question, options) {
      checkLength(question + options.join(""));
      return ask(around, host, call, {
        kind: "question",
        text: question,
        options: options.map((option) => oneLine(option, 500)),
      });
    },
  };
}

function checkLength(text: string): void {
  if (text.length > LONGEST_FINDING)
    throw refusal(
      `That is longer than ${counted(LONGEST_FINDING, "character")}. Shorten it, and keep the details for your report.`,
    );
}

function report(sender: Agent, parent: Agent | undefined, text: string): { receipt: string; facts: NewEvent[] } {
  if (!parent || runOf(sender).by === "program") throw refusal("You have no parent to send to. Put it in your reply.");
  checkLength(text);
  return {
    receipt: "Sent. Go on with your task.",
    facts: [messageTo(parent.id, { kind: "finding", from: sender.id, text })],
  };
}

function steer(state: FleetState, sender: Agent, target: Agent, text: string): { receipt: string; facts: NewEvent[] } {
  const question = Object.values(state.questions).find(({ agent, to }) => agent === target.id && to === "agent");
  const isUnread = sender.inbox.some(({ id }) => id === question?.id);
  if (question && sender.id === state.mainId && !isUnread)
    return {
      receipt: `${target.ref} has your answer.`,
      facts: [{ type: "question_closed", question: question.id, answer: text }],
    };
  return { receipt: checkSteerable(target), facts: [messageTo(target.id, { kind: "steer", from: sender.id, text })] };
}
