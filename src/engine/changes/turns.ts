// The user's turns in the main agent's conversation: going back to before one, and copying them to another session.
import {
  agentOf,
  type Block,
  type ImageRef,
  mainOf,
  type NewEvent,
  type ResultId,
  type Rewind,
  runOf,
} from "../../protocol/index.ts";
import { type Ledger, messageTo, noteTo } from "../journal/index.ts";

export interface Turn {
  /** The event that added it to the conversation. */
  seq: number;
  at: number;
  text: string;
}

/** The events that make up what a model has been told, and has said. */
export const CONVERSATION: ReadonlySet<NewEvent["type"]> = new Set([
  "agent_defined",
  "message_added",
  "replied",
  "call_started",
  "call_ended",
  "compacted",
  "withdrawn",
] as const);

const END_OF_COPY =
  "This is a copy of the conversation. The sub-agents and jobs named above stayed in the original, and cannot be reached.";

/** Newest first. Messages that the agent read together are one turn. */
export const turnsOf = (ledger: Ledger): Turn[] =>
  ledger
    .conversationOf(ledger.state.mainId)
    .flatMap((event) => {
      const texts =
        event.type === "message_added"
          ? event.blocks.flatMap(({ kind, text, typed }) => (kind === "user" ? (typed ?? text) : []))
          : [];
      return texts.length > 0 ? { seq: event.seq, at: event.at, text: texts.join("\n\n") } : [];
    })
    .reverse();

/** Cuts the conversation back. Results of runs that began before the cut come again, so that none is lost with it. */
export function rewindEvents(ledger: Ledger, rewind: Rewind): NewEvent[] {
  const { state } = ledger;
  const main = mainOf(state);
  const starts = ledger.queries.eventsAfter(rewind.toSeq, ["run_started", "agent_backgrounded"]);
  /** By agent: how many of its latest runs began after the cut. */
  const laterRuns = new Map<string, number>();
  for (const event of starts)
    if ("agent" in event && !agentOf(state, event.agent).item)
      laterRuns.set(event.agent, (laterRuns.get(event.agent) ?? 0) + 1);
  const isEarlier = ({ from, run }: ResultId) => run <= agentOf(state, from).runs.length - (laterRuns.get(from) ?? 0);

  const taken = new Set(
    ledger.conversationOf(main.id).flatMap((event) => {
      if (event.seq < rewind.toSeq) return [];
      if (event.type === "call_ended") return event.letters ?? [];
      return event.type === "message_added" ? event.blocks.flatMap(({ letter }) => letter ?? []) : [];
    }),
  );
  const unread = new Set(main.inbox.map(({ id }) => id));
  const again = messagesToMain(ledger)
    .flatMap(({ letter }) => (letter.kind === "result" ? letter : []))
    .filter((result) => (taken.has(result.id) || unread.has(result.id)) && isEarlier(result));
  const dismissed = [...laterRuns.keys()].filter((id) => agentOf(state, id).runs.length > 0);
  return [
    { type: "rewound", agent: main.id, ...rewind, letters: [...unread] },
    { type: "agents_dismissed", agents: dismissed },
    ...again.map(({ from, run }) => messageTo(main.id, { kind: "result", from, run, quiet: true })),
  ];
}

/** The conversation alone, as one finished run of another session's main agent. Agents, jobs and spend stay behind. */
export function copyOfConversation(ledger: Ledger, agent: string): NewEvent[] {
  const main = mainOf(ledger.state);
  const { model, maxSteps, result } = runOf(main);
  const events = ledger.conversationOf(main.id).flatMap(({ seq: _, at: __, ...event }): NewEvent[] => {
    if (!CONVERSATION.has(event.type) || !("agent" in event)) return [];
    if (event.type !== "message_added") return [{ ...event, agent }];
    // A list of sessions takes its title from the inbox.
    const fromUser = event.blocks.filter(({ kind }) => kind === "user");
    const blocks = event.blocks.map(
      (block): Block => (block.kind === "finding" ? { kind: "note", text: block.text } : block),
    );
    return [
      ...fromUser.map(({ text, typed, letter }) => messageTo(agent, { kind: "user", text: typed ?? text }, letter)),
      { ...event, agent, blocks },
    ];
  });
  return [
    {
      type: "run_started",
      agent,
      spec: { parent: null, by: "runtime", description: "", model, background: false, maxSteps },
    },
    ...events,
    { type: "run_ended", agent, status: "completed", reason: null, result },
    noteTo(agent, END_OF_COPY),
  ];
}

/** Of the main agent's conversation, also those that compaction has dropped. */
export const imagesEverIn = (ledger: Ledger): ImageRef[] =>
  ledger.conversationOf(ledger.state.mainId).flatMap((event) => {
    if (event.type === "message_added") return event.blocks.flatMap(({ images = [] }) => images);
    return (event.type === "call_ended" && event.images) || [];
  });

/** Whether the turn came from the session that this one was forked from, which has its changes to files. */
export const isCopied = (ledger: Ledger, { seq }: Turn): boolean =>
  messagesToMain(ledger).some(
    (event) => event.seq > seq && "text" in event.letter && event.letter.text === END_OF_COPY,
  );

/** Those to earlier main agents too. */
const messagesToMain = (ledger: Ledger) =>
  Object.values(ledger.state.agents)
    .flatMap(({ id, depth }) => (depth === 0 ? ledger.queries.eventsOf(id) : []))
    .filter((event) => event.type === "letter_queued");
