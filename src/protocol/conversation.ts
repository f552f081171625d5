// What an agent hears and says.

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

export type JsonSchema = Record<string, unknown>;

/** What a provider attached to a part and wants back, such as a signature. */
export type ProviderData = Record<string, { [key: string]: Json | undefined }>;

export interface ToolCall {
  type: "call";
  id: string;
  tool: string;
  /** The arguments as the model wrote them, which may not be valid JSON. */
  input: string;
  providerData?: ProviderData;
}

export type ReplyPart = ToolCall | { type: "text" | "reasoning"; text: string; providerData?: ProviderData };

/** An item in an agent's inbox. `from` is an agent's id. A `quiet` one waits until something else wakes its reader. */
export type Letter = { id: string; quiet?: boolean } & (
  | { kind: "task"; text: string }
  /** The user's words: a chat message, or a steer to a sub-agent. */
  | { kind: "user"; text: string }
  | { kind: "steer"; text: string; from: string }
  | { kind: "finding"; text: string; from: string }
  | { kind: "question"; text: string; from: string }
  | { kind: "result"; from: string; run: number }
  /** A word from the runtime, which wakes nobody. */
  | { kind: "note"; text: string }
);

/** One paragraph of a user message: a letter as the model reads it, or something that the loop has to say. */
export interface Block {
  /** `facts` are the folder, date and mode. `closing` asks for a last report. */
  kind: Letter["kind"] | "facts" | "closing";
  text: string;
  /** The letter that this takes from the inbox. */
  letter?: string;
  /** Why the run is closing. */
  reason?: string;
}

export interface CallResult {
  call: string;
  tool: string;
  ok: boolean;
  text: string;
}

export type Message =
  | { role: "user"; text: string }
  /** `author` stands for the model, system prompt and tools. Provider data is valid for that author only. */
  | { role: "assistant"; parts: ReplyPart[]; author: string }
  | { role: "tool"; results: CallResult[] };

export const callsIn = (parts: readonly ReplyPart[]): ToolCall[] => parts.filter((part) => part.type === "call");

export const textIn = (parts: readonly ReplyPart[]): string =>
  parts
    .map((part) => (part.type === "text" ? part.text : ""))
    .join("")
    .trim();

/** Whether a letter is reason enough for a model request. */
export const wakes = (letter: Letter): boolean => letter.kind !== "note" && !letter.quiet;

export const isSteer = (letter: Letter): letter is Extract<Letter, { kind: "user" | "steer" }> =>
  letter.kind === "user" || letter.kind === "steer";
