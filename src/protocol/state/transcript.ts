// Folds events into each agent's conversation as a person reads it. Compaction removes nothing here.
import { type Block, callsIn, textIn } from "../conversation.ts";
import type { DurableEvent, Ending } from "../events.ts";

export interface CallEntry {
  type: "call";
  id: string;
  tool: string;
  input: string;
  result?: { ok: boolean; text: string; diff?: string };
}

export type Entry =
  | { type: "heard"; kind: Block["kind"]; text: string }
  | { type: "said"; text: string }
  | CallEntry
  | { type: "compacted" }
  | ({ type: "ended" } & Pick<Ending, "status" | "reason">);

export type Transcripts = Record<string, Entry[]>;

export function foldTranscripts(transcripts: Transcripts, event: DurableEvent): void {
  if (!("agent" in event)) return;
  transcripts[event.agent] ??= [];
  const entries = transcripts[event.agent] ?? [];
  switch (event.type) {
    case "message_added":
      for (const { kind, text } of event.blocks) if (kind !== "facts") entries.push({ type: "heard", kind, text });
      break;
    case "replied":
      if (textIn(event.parts)) entries.push({ type: "said", text: textIn(event.parts) });
      for (const { id, tool, input } of callsIn(event.parts)) entries.push({ type: "call", id, tool, input });
      break;
    case "call_ended": {
      const call = entries.findLast((entry): entry is CallEntry => entry.type === "call" && entry.id === event.call);
      if (call) call.result = { ok: event.ok, text: event.text, diff: event.diff };
      break;
    }
    case "compacted":
      entries.push({ type: "compacted" });
      break;
    case "run_ended":
      entries.push({ type: "ended", status: event.status, reason: event.reason });
      break;
  }
}
