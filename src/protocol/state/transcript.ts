// Folds events into each agent's conversation as a person reads it. Compaction removes nothing here.

import { shortId, tailOf } from "../../text/index.ts";
import { type Block, callsIn, commentaryIn, type InboxMessage, reasoningIn, textIn } from "../conversation.ts";
import type { Question, Source } from "../events.ts";
import type { ImageRef } from "../images.ts";
import { isDurable, type SessionEvent } from "../live-events.ts";
import { addUsage, noUsage, type Usage } from "../usage.ts";
import { type Agent, agentOf, callKey, type FleetState, lineageOf, runOf } from "./fleet.ts";
import { foldSpans, type Span } from "./spans.ts";

export interface OpenCall {
  id: string;
  tool: string;
  input: string;
  /** Set once it has started. */
  label?: string;
  /** The file that it changed. */
  path?: string;
  /** The end of what it has streamed. */
  output: string;
}

export interface CallEntry extends Omit<OpenCall, "output"> {
  type: "call";
  ok: boolean;
  text: string;
  diff?: string;
  source?: Source;
  images?: ImageRef[];
  /** It started a sub-agent, which has entries of its own. */
  spawned: boolean;
}

export type Entry =
  | { type: "heard"; kind: Block["kind"]; text: string; from?: string; images?: ImageRef[] }
  /** `seq` is that of the event, and is set on the entries that a reader must not miss: answers and endings. */
  | { type: "said"; text: string; seq?: number }
  | { type: "thought"; text: string }
  | CallEntry
  /** A run of an agent below this one began, or ended. */
  | { type: "delegated" | "returned"; agent: string; run: number; seq?: number }
  /** The user answered an agent below this one, or with null let its question run out of time. */
  | { type: "answered"; agent: string; answer: string | null }
  | { type: "retried"; reason: string }
  | { type: "compacted" }
  /** The turns before this, from the entry at `from` on, have been taken back. */
  | { type: "rewound"; turns: number; from: number }
  | { type: "ended"; agent: string; run: number; seq: number };

/** A message from the user, and all up to the next. */
export interface Exchange {
  /** Where the message is in `entries`. */
  start: number;
  /** The event that added it. */
  seq: number;
  /** The agent's own. */
  usage: Usage;
}

/** A turn that began with nothing but the result of a task that the user had started, as with `/bg:`. */
export interface ResultTurn {
  /** The sub-agent of that task. */
  agent: string;
  /** Where it is in `entries`. It ends with its run, or at the user's next message. */
  start: number;
  end?: number;
  usage: Usage;
}

export interface Transcript {
  /** Only ever added to, each entry when it is final. */
  entries: Entry[];
  exchanges: Exchange[];
  /** These belong to no exchange. */
  resultTurns: ResultTurn[];
  spans: Span[];
  /** The reply that is streaming, and the reasoning before it. */
  draft: string;
  thought: string;
  /** Such as "loading the model". */
  stage?: string;
  calls: OpenCall[];
  /** In this run. */
  retries: number;
  /** Where this run's first message ends in `entries`. */
  opening?: number;
  /** Those that it has put to the user. */
  questions: Question[];
  /** As they were written, until they are read. */
  letters: Record<string, InboxMessage>;
}

export type Transcripts = Record<string, Transcript>;

const OUTPUT_KEPT = 2000;
const CLOCK_SLACK_MS = 50;

export function transcriptOf(transcripts: Transcripts, agent: string): Transcript {
  transcripts[agent] ??= {
    entries: [],
    exchanges: [],
    resultTurns: [],
    spans: [],
    draft: "",
    thought: "",
    calls: [],
    retries: 0,
    questions: [],
    letters: {},
  };
  return transcripts[agent];
}

/** `state` already includes the event. */
export function foldTranscripts(transcripts: Transcripts, event: SessionEvent, state: FleetState): void {
  if (event.type === "question_asked" && event.question.to === "person")
    transcriptOf(transcripts, event.question.agent).questions.push(event.question);
  if (event.type === "question_closed") closeQuestion(transcripts, event, state);
  if (event.type === "session_recovered") for (const { spans } of Object.values(transcripts)) foldSpans(spans, event);
  if (!("agent" in event)) return;
  const { agent } = event;
  // A finished item is read from the journal when somebody opens it.
  if (!state.agents[agent]) return void delete transcripts[agent];
  const transcript = transcriptOf(transcripts, agent);
  const { entries, exchanges, resultTurns, calls, letters } = transcript;
  if (isDurable(event)) foldSpans(transcript.spans, event);
  const call = "call" in event ? calls.find(({ id }) => id === event.call) : undefined;
  const resultTurn = resultTurns.at(-1)?.end === undefined ? resultTurns.at(-1) : undefined;
  const tellThoseAbove = (type: "delegated" | "returned", seq?: number) => {
    const { number: run, by } = runOf(agentOf(state, agent));
    if (by === "map") return;
    for (const { id } of lineageOf(state, agent).slice(1))
      transcriptOf(transcripts, id).entries.push({ type, agent, run, seq });
  };
  switch (event.type) {
    case "run_started":
      Object.assign(transcript, { retries: 0, opening: undefined });
      if (event.spec.session)
        entries.push({
          type: "heard",
          kind: "note",
          text: `It works in a session of its own: flotilla attach ${shortId(agent)}`,
        });
      tellThoseAbove("delegated");
      break;
    case "agent_backgrounded":
      handOver(transcript, transcriptOf(transcripts, event.successor));
      tellThoseAbove("delegated");
      break;
    case "letter_queued":
      letters[event.letter.id] = event.letter;
      break;
    case "message_added":
      if (transcript.opening === undefined) noteResultTurn(transcript, event.blocks, state);
      for (const block of event.blocks) {
        if (block.kind === "user" && resultTurn) resultTurn.end ??= entries.length;
        if (block.kind === "user") exchanges.push({ start: entries.length, seq: event.seq, usage: noUsage() });
        if (block.kind !== "facts") entries.push(heard(block, transcript));
      }
      transcript.opening ??= entries.length;
      break;
    case "usage_counted":
      for (const payer of resultTurn ? [resultTurn] : exchanges.slice(-1))
        payer.usage = addUsage(payer.usage, event.usage);
      break;
    case "reasoning_delta":
    case "text_delta":
      addDelta(transcript, event);
      break;
    case "stage_changed":
      transcript.stage = event.stage;
      break;
    case "retrying":
      endDraft(transcript, transcript.draft);
      transcript.retries += 1;
      entries.push({ type: "retried", reason: event.reason });
      break;
    case "replied": {
      const [thought, commentary] = [reasoningIn(event.parts), commentaryIn(event.parts)];
      if (thought) entries.push({ type: "thought", text: thought });
      if (commentary) entries.push({ type: "said", text: commentary });
      endDraft(transcript, textIn(event.parts), callsIn(event.parts).length === 0 ? event.seq : undefined);
      transcript.calls = callsIn(event.parts).map(({ id, tool, input }) => ({ id, tool, input, output: "" }));
      break;
    }
    case "call_started":
      if (call) call.label = event.label;
      break;
    case "files_changed":
      if (call) call.path = event.changes.at(-1)?.path;
      break;
    case "output_delta":
      if (call) call.output = tailOf(call.output + event.text, OUTPUT_KEPT);
      break;
    case "call_ended": {
      const { call: id, tool, ok, text, diff, source, images, label = call?.label } = event;
      const spawned = callKey(agent, id) in state.spawns;
      entries.push({
        type: "call",
        id,
        tool,
        input: call?.input ?? "",
        label,
        ok,
        text,
        diff,
        path: call?.path,
        source,
        images,
        spawned,
      });
      if (call) transcript.calls = calls.toSpliced(calls.indexOf(call), 1);
      for (const taken of event.letters ?? []) delete letters[taken];
      break;
    }
    case "rewound": {
      const from = exchanges.find(({ seq }) => seq >= event.toSeq)?.start ?? entries.length;
      entries.push({ type: "rewound", turns: event.turns, from });
      break;
    }
    case "compacted":
      entries.push({ type: "compacted" });
      break;
    case "run_ended":
      endDraft(transcript, runOf(agentOf(state, agent)).session ? (event.result ?? "") : transcript.draft);
      entries.push({ type: "ended", agent, run: runOf(agentOf(state, agent)).number, seq: event.seq });
      if (resultTurn) resultTurn.end = entries.length;
      tellThoseAbove("returned", event.seq);
      break;
  }
}

export function addDelta(
  streaming: Pick<Transcript, "draft" | "thought">,
  { type, text }: { type: string; text: string },
): void {
  if (type === "reasoning_delta") streaming.thought += text;
  else streaming.draft += streaming.draft ? text : text.trimStart();
}

function noteResultTurn({ entries, letters, resultTurns }: Transcript, blocks: Block[], state: FleetState): void {
  const senders = blocks
    .filter(({ kind }) => kind !== "note" && kind !== "facts")
    .map(({ letter = "" }) => letters[letter])
    .map((message) => (message && "from" in message ? state.agents[message.from ?? ""] : undefined));
  const [first] = senders;
  if (first && senders.every((sender) => sender && isUsersTask(sender)))
    resultTurns.push({ agent: first.id, start: entries.length, usage: noUsage() });
}

export const isUsersTask = ({ runs }: Agent): boolean => runs[0]?.by === "user";

function handOver({ entries, exchanges, opening = entries.length }: Transcript, successor: Transcript): void {
  successor.entries = entries.slice(0, opening);
  // What the turn has used so far now counts as a sub-agent's.
  successor.exchanges = exchanges
    .filter(({ start }) => start < opening)
    .map(({ start, seq, usage }, index, kept) => ({ start, seq, usage: index < kept.length - 1 ? usage : noUsage() }));
}

function closeQuestion(
  transcripts: Transcripts,
  event: Extract<SessionEvent, { type: "question_closed" }>,
  state: FleetState,
): void {
  const { question: closed, answer, at } = event;
  for (const { questions } of Object.values(transcripts)) {
    const index = questions.findIndex(({ id }) => id === closed);
    const [question] = index < 0 ? [] : questions.splice(index, 1);
    if (!question || (answer === null && at < (question.deadline ?? Infinity) - CLOCK_SLACK_MS)) continue;
    for (const { id } of lineageOf(state, question.agent).slice(1))
      transcriptOf(transcripts, id).entries.push({ type: "answered", agent: question.agent, answer });
  }
}

function heard({ kind, text, images, letter: id = "" }: Block, { letters }: Transcript): Entry {
  const message: { id?: string; text?: string; from?: string } = letters[id] ?? {};
  delete letters[id];
  return { type: "heard", kind, text: message.text ?? text, from: message.from, images };
}

function endDraft(transcript: Transcript, text: string, seq?: number): void {
  if (text.trim()) transcript.entries.push({ type: "said", text: text.trim(), seq });
  Object.assign(transcript, { draft: "", thought: "" });
}
