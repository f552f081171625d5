// The agent loop. It keeps nothing in memory: every turn of it starts from the journal, so recovery is just running it.
import { type Block, isLive, isSteer, liveChildren, type NewEvent, type ReplyPart } from "../../protocol/index.ts";
import { weightOf } from "../../text/index.ts";
import { weightOfImages } from "../journal/index.ts";
import { ModelError } from "../models/index.ts";
import { dueAt, outOfSteps, waitingForAgents } from "../policy/index.ts";
import { finishCalls } from "./calls.ts";
import { compact, hasHistory } from "./compaction.ts";
import { type AgentConfig, isCrowded, promptTokens, roomForInbox } from "./config.ts";
import { readInbox } from "./inbox.ts";
import { fallBack, withdrawRefused } from "./repair.ts";
import { request, tidyReply } from "./request.ts";
import type { RunContext } from "./run-context.ts";
import type { RunPolicy } from "./run-policy.ts";
import { sharedLengthOf, withNote } from "./shared-prefix.ts";
import { recoverTextCalls } from "./text-calls.ts";

/** Returns once the run has ended. Throws what made it fail. */
export async function runAgent(run: RunContext, policy: RunPolicy): Promise<void> {
  const { progress } = run.context;
  for (;;) {
    await finishCalls(run, policy);
    if (policy.checkpoint) await policy.checkpoint("step");
    const { closing: reason, isMerged } = run.record;
    if (progress.answered && reason) return run.end({ status: "incomplete", reason, result: progress.text });
    if (progress.answered) await awaitChildren(run);
    // Once merged it has no worktree left, so a message comes too late.
    if (progress.answered && (isMerged || !run.hasMessagesDue)) await policy.conclude(run, progress.text);
    if (!isLive(run.agent)) return;
    run.pauseIfAsked();
    // While its answer was judged, the user has resumed one of its children, or moved it to the background.
    if (progress.answered && run.awaitsChildren && !run.hasMessagesDue) continue;
    await nextReply(run, policy).catch((error: unknown) => recover(run, policy, error));
    if (!isLive(run.agent)) return;
  }
}

/** After an answer: resolves once a message is due, or none is expected. */
async function awaitChildren(run: RunContext): Promise<void> {
  const { id, agent, state } = run;
  const isOver = () => run.hasMessagesDue || !run.awaitsChildren;
  if (isOver()) return;
  await run.wait(waitingForAgents(liveChildren(state, id)), async () => {
    while (!isOver()) {
      const deadline = dueAt(state, agent);
      await run.until(() => isOver() || dueAt(state, agent) !== deadline, { deadline, about: [id] });
    }
  });
}

/** Tells the model what is new, compacts if need be, and has it reply. */
async function nextReply(run: RunContext, policy: RunPolicy): Promise<void> {
  const { agent, context } = run;
  const config = await loadModel(run, policy);
  function unread(room: number): Block[] {
    const text = policy.environmentNote(agent);
    const inbox = readInbox(run.state, agent, room);
    return text === context.environment ? inbox : withNote(run, { kind: "facts", text }, inbox);
  }
  // Messages are taken after compaction, so that none is summarised before it has been read.
  const toCome = unread(roomForInbox(config)).reduce(
    (sum, { text, images }) => sum + weightOf(text) + weightOfImages(images),
    0,
  );
  if ((policy.takeCompactionRequest(agent) || isCrowded(config, context, toCome)) && hasHistory(context))
    await compact(run, policy, config);
  const { closing: reason, maxSteps } = run.record;
  const limit = reason ? undefined : outOfSteps(context.progress, maxSteps);
  tell(run, [...unread(roomForInbox(config)), ...(limit ? [lastReport(limit)] : [])]);
  if (context.messages.at(-1)?.role === "assistant") tell(run, [{ kind: "note", text: "[Flotilla] Go on." }]);
  await step(run, policy, config).catch(async (error: unknown) => {
    if (!(error instanceof ModelError && error.class === "overflow" && hasHistory(context))) throw error;
    await compact(run, policy, config);
    tell(run, unread(0));
    await step(run, policy, config);
  });
}

/** A local model tells its context window only once it is loaded. */
async function loadModel(run: RunContext, policy: RunPolicy): Promise<AgentConfig> {
  const { model } = policy.configFor(run.agent);
  const { measure } = model;
  if (measure) await run.wait({ on: "model", text: `${model.name} to load` }, () => measure(run.signal));
  if (model.warning) run.warn(model.warning);
  model.warning = undefined;
  return policy.configFor(run.agent);
}

/** Throws the error, unless the run has ended over it or can go on in another way. */
function recover(run: RunContext, policy: RunPolicy, error: unknown): void {
  if (!(error instanceof ModelError) || run.signal.aborted) throw error;
  const { isUnavailable } = error.details;
  const fallback = (isUnavailable || error.class === "credit") && policy.fallbackFor(run.agent);
  if (fallback) fallBack(run, fallback, error.message);
  else if (error.class === "refusal") withdrawRefused(run, error);
  else if (isUnavailable) run.end({ status: "failed", reason: error.message, result: null, outage: true });
  else throw error;
}

function tell(run: RunContext, blocks: Block[]): void {
  if (blocks.length > 0) run.commit([{ type: "message_added", agent: run.id, blocks }]);
}

const lastReport = (reason: string): Block => ({
  kind: "closing",
  reason,
  text: `[Flotilla] Your run ends here, because ${reason}. Call no more tools. Report what you have found or done, and what is left.`,
});

/** One request, and its reply into the journal. */
function step(run: RunContext, policy: RunPolicy, config: AgentConfig): Promise<void> {
  const { id, agent, context } = run;
  const { closing, outputSchema } = run.record;
  const textOnly = closing !== undefined;
  const hasTools = config.specs.length > 0;
  return request(run, policy, config, {
    prompt: () => ({
      system: config.system,
      tools: config.specs,
      messages: context.messages,
      textOnly,
      author: config.author,
      sharedLength: sharedLengthOf(run),
      isOneOff: !hasTools && agent.item !== undefined,
    }),
    // On many servers a reply that is held to a schema can make no calls. A last report is prose.
    outputSchema: hasTools || textOnly ? undefined : outputSchema,
    tokens: () => promptTokens(config, context),
    streams: true,
    isOutdated: () => agent.inbox.some(isSteer),
    nudge: (text) => tell(run, [{ kind: "note", text: `[Flotilla] ${text}` }]),
    revise(reply) {
      const revised = recoverTextCalls(reply, config.specs, { answersInJson: outputSchema !== undefined });
      // A last report is not asked for twice, and its calls are dropped.
      return textOnly ? { ...revised, finish: reply.finish } : revised;
    },
    accept(reply, promptTokens): NewEvent[] | undefined {
      const parts: ReplyPart[] = tidyReply(reply, context.callIds, textOnly);
      if (parts.length === 0 && textOnly)
        parts.push({ type: "text", text: context.progress.text || "(No report was written.)" });
      if (parts.length === 0) return undefined;
      return [{ type: "replied", agent: id, parts, author: config.author, promptTokens, model: config.model.name }];
    },
  });
}
