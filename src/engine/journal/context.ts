// Folds events into what each agent's model sees, and into where its loop stands.

import {
  type Block,
  type CallEnd,
  type CallResult,
  callsIn,
  commentaryIn,
  type Definition,
  type DurableEvent,
  type FileChange,
  type FileRead,
  type HookVerdict,
  type ImageRef,
  type Message,
  reasoningIn,
  type ToolCall,
  textIn,
  tokensOfImages,
} from "../../protocol/index.ts";
import { linksIn, pageKey, weightOf } from "../../text/index.ts";

/** A call of the latest reply. */
export interface PendingCall {
  call: ToolCall;
  started: boolean;
  changes?: FileChange[];
  result?: CallResult;
  images?: ImageRef[];
}

export interface AgentContext {
  messages: Message[];
  /** The size of `messages` in characters, and the provider's count of tokens at an earlier size. */
  size: number;
  measured?: { size: number; tokens: number };
  /** The calls of the latest reply, by id and in order, until all have their results; and how many have none yet. */
  pending: Map<string, PendingCall>;
  unanswered: number;
  callIds: Set<string>;
  /** Tasks, steers and the user's words, which outlive compaction. The present task starts at `taskIndex`. */
  pinned: string[];
  taskIndex: number;
  /** The environment note as it was last sent. */
  environment: string;
  seen: Map<string, FileRead>;
  /** Read in this step, so not yet in front of the model. */
  fetched: Map<string, FileRead>;
  /** The `pageKey` of every link that it has been shown. */
  links: Set<string>;
  /** What outlives compaction for the writer of a document: its latest outline, and the headings written, by path. */
  outline?: string;
  sections: Map<string, string[]>;
  /** The files of folders' instructions that it has been given. */
  instructions: Set<string>;
  /** On the calls of the latest reply, or on its answer. */
  verdicts?: Map<string, HookVerdict>;
  definition?: Definition;
  progress: RunProgress;
}

export interface RunProgress {
  /** How many messages there were once the run's first one was added. */
  opening?: number;
  steps: number;
  /** The last step that brought something new. */
  progressAt: number;
  fingerprints: Set<string>;
  /** The latest text that the model wrote. */
  text: string;
  /** The longest that could be a report: an answer, or a long text beside a call. */
  longestText: string;
  /** Its latest reply had no calls, and it has been told nothing since. */
  answered: boolean;
  /** What it was told since its latest reply has been withdrawn. */
  hasWithdrawn?: boolean;
  /** What its answers have been sent back about. A hook's count only in a row. */
  sentBack: NonNullable<Block["about"]>[];
}

const newRun = (): RunProgress => ({
  steps: 0,
  progressAt: 0,
  fingerprints: new Set(),
  text: "",
  longestText: "",
  answered: false,
  sentBack: [],
});

export const newContext = (): AgentContext => ({
  messages: [],
  size: 0,
  pending: new Map(),
  unanswered: 0,
  callIds: new Set(),
  pinned: [],
  taskIndex: 0,
  environment: "",
  seen: new Map(),
  fetched: new Map(),
  links: new Set(),
  sections: new Map(),
  instructions: new Set(),
  progress: newRun(),
});

/** The event is one that names the context's agent. */
export function foldContext(context: AgentContext, event: DurableEvent): void {
  switch (event.type) {
    case "agent_defined":
      context.definition = event.definition;
      break;
    case "run_started":
      context.progress = newRun();
      break;
    case "message_added":
      addBlocks(context, event.blocks);
      break;
    case "replied":
      context.measured = { size: context.size, tokens: event.promptTokens };
      addReply(context, { role: "assistant", parts: event.parts, author: event.author });
      break;
    case "call_started":
      Object.assign(pendingCall(context, event.call), { started: true });
      break;
    case "files_changed":
      pendingCall(context, event.call).changes = event.changes;
      break;
    case "call_ended":
      endCall(context, event);
      break;
    case "hooks_ran":
      context.verdicts = (context.verdicts ?? new Map()).set(event.on, event.verdict);
      if (event.on === "answer" && event.verdict.decision !== "deny")
        context.progress.sentBack = context.progress.sentBack.filter((about) => about !== "hook");
      break;
    case "compacted":
      context.instructions.clear();
      if (!holdsLatestResults(event.text, context)) context.fetched.clear();
      Object.assign(context, { messages: [], size: 0, measured: undefined, environment: "" });
      append(context, userMessage(event.text, event.images));
      context.progress.opening &&= 1;
      break;
    case "withdrawn":
      withdraw(context, event.what);
      break;
  }
}

/** A read that compaction has cut never reaches the model whole, so it must not count as seen. */
function holdsLatestResults(summary: string, { messages }: AgentContext): boolean {
  const results = messages.findLast((message) => message.role === "tool")?.results ?? [];
  return results.every(({ text }) => summary.includes(text));
}

const WITHDRAWN =
  "[Flotilla] What stood here was withdrawn, because the model's provider refused it. Do not ask for it again.";

const UNREADABLE =
  "[Flotilla] The images of this message were withdrawn, because the model's provider could not read one.";

function withdraw(context: AgentContext, what: Extract<DurableEvent, { type: "withdrawn" }>["what"]): void {
  const { messages, progress } = context;
  if (what === "reasoning") {
    // Reasoning goes back only to its author.
    context.messages = messages.map((each) => (each.role === "assistant" ? { ...each, author: "" } : each));
    return;
  }
  if (what === "images") {
    const kept = messages.map((each) =>
      each.role === "user" && each.images ? userMessage(`${each.text}\n\n${UNREADABLE}`) : each,
    );
    Object.assign(context, { messages: [], size: 0, measured: undefined });
    for (const message of kept) append(context, message);
    return;
  }
  const start =
    what === "run" ? (progress.opening ?? 1) - 1 : messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const gone = messages.slice(start);
  const isGone = (text: string) => gone.some((each) => each.role === "user" && each.text.includes(text));
  const pinned = context.pinned.filter((text, index) => index < context.taskIndex || !isGone(text));
  Object.assign(context, { messages: [], size: 0, measured: undefined, environment: "", fetched: new Map(), pinned });
  progress.hasWithdrawn = true;
  if (what === "run") context.seen.clear();
  for (const message of messages.slice(0, start)) append(context, message);
  const [first] = gone;
  // Every call keeps a result.
  if (first?.role !== "tool") append(context, { role: "user", text: WITHDRAWN });
  else append(context, { role: "tool", results: first.results.map((each) => ({ ...each, text: WITHDRAWN })) });
}

function pendingCall(context: AgentContext, id: string): PendingCall {
  const pending = context.pending.get(id);
  if (!pending) throw new Error(`no call has the id ${id}`);
  return pending;
}

const FRAMING = 80;
const SHORTEST_REPORT = 200;

/** A little over a token of text. */
export const weightOfImages = (images?: readonly ImageRef[]): number => 4 * tokensOfImages(images);

const userMessage = (text: string, images?: ImageRef[]): Message =>
  images?.length ? { role: "user", text, images } : { role: "user", text };

export function sizeOf(message: Message): number {
  const sum = (texts: string[]) => texts.reduce((size, text) => size + FRAMING + weightOf(text), 0);
  if (message.role === "user") return sum([message.text]) + weightOfImages(message.images);
  if (message.role === "tool") return sum(message.results.map((result) => result.text));
  return sum(message.parts.map((part) => (part.type === "call" ? part.input : part.text)));
}

function append(context: AgentContext, message: Message): void {
  context.messages.push(message);
  context.size += sizeOf(message);
}

function addBlocks(context: AgentContext, blocks: Block[]): void {
  const { progress } = context;
  const images = blocks.flatMap((block) => block.images ?? []);
  append(context, userMessage(blocks.map((block) => block.text).join("\n\n"), images));
  const pinned = blocks.filter(({ kind }) => kind === "task" || kind === "user" || kind === "steer");
  if (pinned.length > 0 && progress.opening === undefined) context.taskIndex = context.pinned.length;
  context.pinned.push(...pinned.map((block) => block.text));
  progress.opening ??= context.messages.length;
  progress.answered = false;
  for (const block of blocks) {
    noteLinks(context, block.text);
    if (block.about) progress.sentBack.push(block.about);
    if (block.kind === "facts") context.environment = block.text;
    if (block.letter && progress.steps > 0) progress.progressAt = progress.steps;
  }
}

function addReply(context: AgentContext, reply: Extract<Message, { role: "assistant" }>): void {
  append(context, reply);
  for (const [path, read] of context.fetched) context.seen.set(path, read);
  context.fetched.clear();
  context.verdicts = undefined;
  context.pending = new Map(callsIn(reply.parts).map((call) => [call.id, { call, started: false }]));
  context.unanswered = context.pending.size;
  for (const id of context.pending.keys()) context.callIds.add(id);
  context.progress.steps += 1;
  context.progress.hasWithdrawn = false;
  const [text, commentary] = [textIn(reply.parts), commentaryIn(reply.parts)];
  context.progress.text = text || commentary || context.progress.text;
  context.progress.answered = context.pending.size === 0;
  for (const each of [text, commentary]) {
    const mayBeReport = context.progress.answered || each.length >= SHORTEST_REPORT;
    if (mayBeReport && each.length > context.progress.longestText.length) context.progress.longestText = each;
  }
  context.outline = outlineIn(text) ?? outlineIn(commentary) ?? outlineIn(reasoningIn(reply.parts)) ?? context.outline;
}

function endCall(context: AgentContext, end: CallEnd): void {
  const { call, tool, ok, text, fingerprint, read, wrote, section, shortInput } = end;
  // An error only repeats the address that it was given.
  if (ok) noteLinks(context, text);
  if (section)
    context.sections.set(section.path, [...new Set([...(context.sections.get(section.path) ?? []), section.heading])]);
  for (const name of end.instructions ?? []) context.instructions.add(name);
  if (shortInput) shorten(context, call, shortInput);
  const pending = pendingCall(context, call);
  if (!pending.result) context.unanswered -= 1;
  pending.result = { call, tool, ok, text };
  pending.images = end.images;
  if (read) context.fetched.set(read.path, read);
  if (wrote) {
    context.seen.set(wrote.path, wrote);
    context.fetched.delete(wrote.path);
  }
  if (ok && fingerprint && !context.progress.fingerprints.has(fingerprint)) {
    context.progress.fingerprints.add(fingerprint);
    context.progress.progressAt = context.progress.steps;
  }
  if (context.unanswered > 0) return;
  const calls = [...context.pending.values()];
  append(context, { role: "tool", results: calls.flatMap(({ result }) => result ?? []) });
  const images = calls.flatMap((each) => each.images ?? []);
  if (images.length > 0) append(context, userMessage("[Flotilla] These are the images that your calls gave.", images));
  context.pending.clear();
}

function noteLinks({ links }: AgentContext, text: string): void {
  for (const link of linksIn(text)) links.add(pageKey(link));
}

function outlineIn(text: string): string | undefined {
  const [start, end] = [text.indexOf("<outline>"), text.lastIndexOf("</outline>")];
  return start >= 0 && end > start ? text.slice(start + "<outline>".length, end).trim() : undefined;
}

/** The reply has not been sent back yet, so every request still extends the last. */
function shorten(context: AgentContext, id: string, input: string): void {
  const reply = context.messages.pop();
  if (reply?.role !== "assistant") throw new Error(`no reply holds the call ${id}`);
  const { call } = pendingCall(context, id);
  context.size += weightOf(input) - weightOf(call.input);
  context.messages.push({ ...reply, parts: reply.parts.with(reply.parts.indexOf(call), { ...call, input }) });
}
