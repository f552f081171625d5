// The events from which a worker builds a session that has one agent as it is here, and those above it.

import {
  type Agent,
  type InboxMessage,
  lineageOf,
  MAIN_REF,
  mapOfItem,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
import { CONVERSATION } from "../changes/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { readMessages, roomForInbox } from "../loop/index.ts";

function creationOf({ agents }: SessionServices, agent: Agent, ref: string = agent.ref): NewEvent[] {
  const { id, kind, name, depth, tools } = agent;
  return [
    { type: "agent_created", agent: id, ref, kind, name, depth, tools },
    { type: "agent_defined", agent: id, definition: agents.definitionOf(agent) },
  ];
}

/** They are paused there, so nothing wakes them. */
export function lineageEvents(services: SessionServices, nearest: Agent): NewEvent[] {
  return lineageOf(services.ledger.state, nearest.id)
    .reverse()
    .flatMap((agent, index): NewEvent[] => {
      const { parent = null, description = "", model = "", paths, approved } = agent.runs.at(-1) ?? {};
      const spec = {
        parent,
        by: "runtime",
        description,
        model,
        background: false,
        maxSteps: 1,
        paths,
        approved,
      } as const;
      return [
        ...creationOf(services, agent, index === 0 ? MAIN_REF : undefined),
        ...(agent.map ? [{ type: "map_created" as const, agent: agent.id, spec: agent.map.spec }] : []),
        { type: "run_started", agent: agent.id, spec },
        { type: "status_changed", agent: agent.id, status: "paused" },
      ];
    });
}

/** Its runs, its conversation and its inbox. */
export function historyOf(services: SessionServices, agent: Agent): NewEvent[] {
  const { ledger } = services;
  const { id, item } = agent;
  const creation: NewEvent[] = item
    ? [{ type: "item_started", agent: id, mapSeq: mapOfItem(ledger.state, agent).seq, index: item.index }]
    : creationOf(services, agent);
  const conversation = ledger.conversationOf(id).flatMap(({ seq: _, at: __, ...event }): NewEvent[] => {
    if (event.type === "run_ended")
      return [{ type: event.type, agent: id, status: "stopped", reason: null, result: null }];
    return "agent" in event && (event.type === "run_started" || CONVERSATION.has(event.type))
      ? [{ ...event, agent: id }]
      : [];
  });
  const inbox = agent.inbox.map(
    (message): NewEvent => ({ type: "letter_queued", agent: id, letter: portable(services, agent, message) }),
  );
  return [...creation, ...conversation, ...inbox];
}

/** A message from an agent that the worker does not know goes as the text that it would be read as. */
export function portable(
  { ledger: { state }, agents }: SessionServices,
  reader: Agent,
  message: InboxMessage,
): InboxMessage {
  if (!("from" in message) || (message.kind === "steer" && message.from === runOf(reader).parent)) return message;
  const [block] = readMessages(state, reader, [message], roomForInbox(agents.configFor(reader)), 1);
  return { id: message.id, kind: "note", text: block?.text.replace(/^\[Flotilla\] /, "") ?? "" };
}
