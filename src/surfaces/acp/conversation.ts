// Sends the main agent's transcript to the editor, the same way as it grows and when it is replayed.
import { describeNotice, splitReason } from "../../display/index.ts";
import {
  agentOf,
  callKey,
  type Entry,
  hasEnded,
  type Run,
  runNumbered,
  runOf,
  type SessionEvent,
  transcriptOf,
  type View,
} from "../../protocol/index.ts";
import { capitalized, oneLine } from "../../text/index.ts";
import { endedAgent, liveAgent } from "./agents.ts";
import { endedCall, runningCall, startedCall } from "./calls.ts";
import type { Output } from "./output.ts";

const PROGRESS_MS = 250;

const runKey = (agent: string, run: number): string => `run ${run} of ${agent}`;

export const describeEnding = (run: Run): string =>
  [capitalized(run.status), oneLine(splitReason(run).reason, 1000)].filter(Boolean).join(": ");

export class Conversation {
  readonly #view: View;
  readonly #output: Output;
  readonly #isInTurn: () => boolean;
  /** The main agent, and how many of its entries the editor has. */
  #sent: { agent: string; count: number };
  /** The kinds of delta that the reply under way has had. */
  readonly #streamed = new Set<"text_delta" | "reasoning_delta">();
  /** The editor's own messages that the agent has yet to read. */
  #typed: string[] = [];
  /** The sub-agents that have done something since their tool call was updated. */
  readonly #changed = new Set<string>();

  constructor(view: View, output: Output, isInTurn: () => boolean) {
    this.#view = view;
    this.#output = output;
    this.#isInTurn = isInTurn;
    this.#sent = { agent: view.state.mainId, count: this.#entries.length };
  }

  get #entries(): Entry[] {
    return transcriptOf(this.#view.transcripts, this.#view.state.mainId).entries;
  }

  replay(): void {
    this.#output.reset();
    this.#typed = [];
    this.#sent.count = 0;
    this.#sendEntries();
  }

  /** The editor shows this message already, unlike one from another surface. */
  noteTyped(text: string): void {
    this.#typed.push(text);
  }

  /** The view already includes the event. */
  notice(event: SessionEvent): void {
    const { state, transcripts } = this.#view;
    if (state.mainId !== this.#sent.agent) this.#followMain(event);
    this.#sendEntries();
    if (!("agent" in event)) return;
    if (event.agent !== state.mainId)
      return void this.#noteProgress(agentOf(state, event.agent).item?.map ?? event.agent);
    switch (event.type) {
      case "text_delta":
      case "reasoning_delta":
        this.#streamed.add(event.type);
        this.#output.stream(event.type === "text_delta" ? "agent_message_chunk" : "agent_thought_chunk", event.text);
        break;
      case "replied":
      case "retrying":
      case "run_ended":
        this.#streamed.clear();
        this.#output.endMessage();
        break;
      case "call_started":
      case "output_delta": {
        const call = transcriptOf(transcripts, event.agent).calls.find(({ id }) => id === event.call);
        if (!call) break;
        const fields = event.type === "call_started" ? startedCall(call, state.cwd) : runningCall(call);
        this.#output.call(callKey(event.agent, call.id), fields);
        break;
      }
    }
  }

  /** After `/reset` or `/bg current`. The successor's entries are copies, but for the last, which is its predecessor's run. */
  #followMain(event: SessionEvent): void {
    const { state, transcripts } = this.#view;
    for (const call of transcriptOf(transcripts, this.#sent.agent).calls) {
      const key = callKey(this.#sent.agent, call.id);
      if (this.#output.isOpen(key)) this.#output.call(key, { ...runningCall(call), status: "completed" });
    }
    this.#streamed.clear();
    this.#sent = { agent: state.mainId, count: event.type === "agent_backgrounded" ? this.#entries.length - 1 : 0 };
  }

  #sendEntries(): void {
    const entries = this.#entries;
    for (const entry of entries.slice(this.#sent.count)) this.#sendEntry(entry);
    this.#sent.count = entries.length;
  }

  #sendEntry(entry: Entry): void {
    const [view, output] = [this.#view, this.#output];
    const { state } = view;
    switch (entry.type) {
      case "heard": {
        if (entry.kind !== "user") break;
        const own = this.#typed.findIndex((text) => entry.text.startsWith(text));
        if (own < 0) output.message("user_message_chunk", entry.text);
        else this.#typed.splice(own, 1);
        break;
      }
      case "said":
        if (!this.#streamed.has("text_delta")) output.message("agent_message_chunk", entry.text);
        break;
      case "thought":
        if (this.#streamed.size === 0) output.message("agent_thought_chunk", entry.text);
        break;
      case "call": {
        const key = callKey(state.mainId, entry.id);
        if (!entry.spawned || output.isOpen(key)) output.call(key, endedCall(entry, state.cwd));
        break;
      }
      case "delegated":
      case "returned": {
        const agent = agentOf(state, entry.agent);
        const run = runNumbered(agent, entry.run);
        const key = runKey(agent.id, run.number);
        // The call that starts a sub-agent becomes that agent's tool call.
        if (entry.type === "delegated" && run.parent && run.call) output.rename(callKey(run.parent, run.call), key);
        output.call(key, (entry.type === "delegated" ? liveAgent : endedAgent)(view, agent, run));
        break;
      }
      case "ended": {
        const run = runNumbered(agentOf(state, entry.agent), entry.run);
        // The answer to a prompt says that it failed or was cancelled.
        if (run.status === "incomplete" || (run.status !== "completed" && !this.#isInTurn()))
          output.tell(describeEnding(run));
        break;
      }
      case "retried":
      case "compacted":
      case "rewound":
        output.tell(describeNotice(state, entry));
        break;
      case "answered":
        break;
    }
  }

  #noteProgress(agent: string): void {
    if (this.#changed.size === 0) setTimeout(() => this.#sendProgress(), PROGRESS_MS).unref();
    this.#changed.add(agent);
  }

  #sendProgress(): void {
    for (const agent of [...this.#changed].flatMap((id) => this.#view.state.agents[id] ?? [])) {
      const key = runKey(agent.id, agent.runs.length);
      if (this.#output.isOpen(key) && !hasEnded(runOf(agent).status))
        this.#output.call(key, liveAgent(this.#view, agent, runOf(agent)));
    }
    this.#changed.clear();
  }
}
