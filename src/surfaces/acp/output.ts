// The updates that one session sends to the editor: messages, and tool calls with their ids.
import { randomUUID } from "node:crypto";
import type { SessionUpdate, ToolCall } from "@agentclientprotocol/sdk";
import { plainText } from "../../text/index.ts";
import { verbatim } from "./markdown.ts";

type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export type CallFields = Omit<ToolCall, "toolCallId">;

export class Output {
  readonly send: (update: SessionUpdate) => void;
  /** The ids of the tool calls that have not ended, by key. A model may use one id twice, so its own will not do. */
  readonly #ids = new Map<string, string>();
  /** What stands last in the editor. Without an id, that message is complete. */
  #last?: { kind: ChunkKind; messageId?: string };

  constructor(send: (update: SessionUpdate) => void) {
    this.send = send;
  }

  /** Adds to the message that is streaming, or starts one. */
  stream(kind: ChunkKind, text: string): void {
    const last = this.#last?.kind === kind ? this.#last : undefined;
    const messageId = last?.messageId ?? randomUUID();
    // An editor that ignores the ids joins the chunks of one kind.
    const gap = last && !last.messageId ? "\n\n" : "";
    this.#last = { kind, messageId };
    this.send({ sessionUpdate: kind, messageId, content: { type: "text", text: gap + plainText(text) } });
  }

  endMessage(): void {
    if (this.#last) this.#last.messageId = undefined;
  }

  /** The editor has shown the user's prompt itself. */
  startTurn(): void {
    this.#last = undefined;
  }

  message(kind: ChunkKind, markdown: string): void {
    this.endMessage();
    this.stream(kind, markdown);
    this.endMessage();
  }

  /** Flotilla's own words. */
  tell(text: string): void {
    this.message("agent_message_chunk", verbatim(text));
  }

  isOpen(key: string): boolean {
    return this.#ids.has(key);
  }

  /** Shows a tool call, or updates it. Returns its id. */
  call(key: string, fields: CallFields): string {
    const known = this.#ids.get(key);
    const toolCallId = known ?? randomUUID();
    if (fields.status === "completed" || fields.status === "failed") this.#ids.delete(key);
    else this.#ids.set(key, toolCallId);
    if (!known) this.#last = undefined;
    const call = { toolCallId, ...fields };
    this.send(known ? { sessionUpdate: "tool_call_update", ...call } : { sessionUpdate: "tool_call", ...call });
    return toolCallId;
  }

  /** Has the tool call of one key go on under another. */
  rename(from: string, to: string): void {
    const id = this.#ids.get(from);
    if (id) this.#ids.set(to, id);
    this.#ids.delete(from);
  }

  /** For an editor that has dropped all that it was sent. */
  reset(): void {
    this.#ids.clear();
    this.#last = undefined;
  }
}
