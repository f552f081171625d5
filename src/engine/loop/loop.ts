// The agent loop. It keeps nothing in memory: every turn of it starts from the journal, so recovery is just running it.
import { agentOf, type Block, isLive, isSteer, type NewEvent, type ReplyPart, runOf } from "../../protocol/index.ts";
import { weightOf } from "../../text/index.ts";
import type { AgentContext } from "../journal/index.ts";
import { ModelError } from "../models/index.ts";
import { outOfSteps } from "../policy/index.ts";
import { finishCalls } from "./calls.ts";
import { compact, hasHistory } from "./compaction.ts";
import { type AgentConfig, isCrowded, promptTokens, roomForMail } from "./config.ts";
import type { Host } from "./host.ts";
import { withdrawRefused } from "./repair.ts";
import { tidyReply } from "./reply.ts";
import { request } from "./request.ts";
import { recoverTextCalls } from "./text-calls.ts";

/** Returns once the run has ended. Throws what made it fail. */
export async function runAgent(host: Host): Promise<void> {
  const agent = agentOf(host.ledger.state, host.id);
  const context = host.ledger.contextOf(host.id);
  const { progress } = context;
  for (;;) {
    await finishCalls(host, context);
    const { closing: reason, isMerged } = runOf(agent);
    if (progress.answered && reason) return host.end({ status: "incomplete", reason, result: progress.text });
    if (progress.answered) await host.awaitMail();
    // Once merged it has no worktree left, so mail comes too late.
    if (progress.answered && (isMerged || !host.hasMailDue())) await host.conclude(progress.text);
    if (!isLive(agent)) return;
    host.checkpoint();
    await nextReply(host, context).catch((error: unknown) => recover(host, context, error));
    if (!isLive(agent)) return;
  }
}

/** Tells the model its news, compacts if need be, and has it reply. */
async function nextReply(host: Host, context: AgentContext): Promise<void> {
  const config = await readyKit(host);
  // Mail is taken after compaction, so that none is summarised before it has been read.
  const mail = weightOf(
    host
      .news(roomForMail(config))
      .map(({ text }) => text)
      .join(""),
  );
  if ((host.takeCompactionRequest() || isCrowded(config, context, mail)) && hasHistory(context))
    await compact(host, config);
  const { closing: reason, maxSteps } = runOf(agentOf(host.ledger.state, host.id));
  const limit = reason ? undefined : outOfSteps(context.progress, maxSteps);
  tell(host, [...host.news(roomForMail(config)), ...(limit ? [lastReport(limit)] : [])]);
  if (context.messages.at(-1)?.role === "assistant") tell(host, [{ kind: "note", text: "[Flotilla] Go on." }]);
  await step(host, config, context).catch(async (error: unknown) => {
    if (!(error instanceof ModelError && error.class === "overflow" && hasHistory(context))) throw error;
    await compact(host, config);
    tell(host, host.news(0));
    await step(host, config, context);
  });
}

async function readyKit(host: Host): Promise<AgentConfig> {
  const { model } = host.kit();
  const { measure } = model;
  if (measure) await host.wait({ on: "model", text: `${model.name} to load` }, () => measure(host.signal));
  if (model.warning) host.ledger.publish({ type: "warning", text: model.warning });
  model.warning = undefined;
  return host.kit();
}

/** Throws the error, unless the run has ended over it or can go on in another way. */
function recover(host: Host, context: AgentContext, error: unknown): void {
  if (!(error instanceof ModelError) || host.signal.aborted) throw error;
  const { isUnavailable } = error.details;
  if ((isUnavailable || error.class === "credit") && host.fallBack(error.message)) return;
  if (error.class === "refusal") withdrawRefused(host, context, error);
  else if (isUnavailable) host.end({ status: "failed", reason: error.message, result: null, outage: true });
  else throw error;
}

function tell(host: Host, blocks: Block[]): void {
  if (blocks.length > 0) host.commit([{ type: "message_added", agent: host.id, blocks }]);
}

const lastReport = (reason: string): Block => ({
  kind: "closing",
  reason,
  text: `[Flotilla] Your run ends here, because ${reason}. Call no more tools. Report what you have found or done, and what is left.`,
});

/** One request, and its reply into the journal. */
function step(host: Host, config: AgentConfig, context: AgentContext): Promise<void> {
  const { id, ledger } = host;
  const { closing, outputSchema } = runOf(agentOf(ledger.state, id));
  const textOnly = closing !== undefined;
  return request(host, config, {
    prompt: () => ({
      system: config.system,
      tools: config.specs,
      messages: context.messages,
      textOnly,
      author: config.author,
    }),
    tokens: () => promptTokens(config, context),
    streams: true,
    isOutdated: () => agentOf(ledger.state, id).inbox.some(isSteer),
    nudge: (text) => tell(host, [{ kind: "note", text: `[Flotilla] ${text}` }]),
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
