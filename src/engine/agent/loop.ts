// The agent loop. It keeps nothing in memory: every turn of it starts from the journal, so recovery is just running it.
import {
  agentOf,
  type Block,
  type Context,
  type Fact,
  isLive,
  isSteer,
  type ReplyPart,
  runOf,
  weightOf,
} from "../../protocol/index.ts";
import { ModelError } from "../models/index.ts";
import { outOfSteps } from "../policy/index.ts";
import { finishCalls } from "./calls.ts";
import { compact, hasHistory } from "./compaction.ts";
import type { Host } from "./host.ts";
import { isCrowded, type Kit, promptTokens, roomForMail } from "./kit.ts";
import { withdrawRefused } from "./repair.ts";
import { tidyReply } from "./reply.ts";
import { request } from "./request.ts";
import { recoverTextCalls } from "./text-calls.ts";

/** Returns once the run has ended. Throws what made it fail. */
export async function runAgent(host: Host): Promise<void> {
  const agent = agentOf(host.ledger.state, host.id);
  const context = host.ledger.contextOf(host.id);
  const { run } = context;
  for (;;) {
    await finishCalls(host, context);
    const { closing: reason, isMerged } = runOf(agent);
    if (run.answered && reason) return host.end({ status: "incomplete", reason, result: run.text });
    if (run.answered) await host.awaitMail();
    // Once merged it has no worktree left, so mail comes too late.
    if (run.answered && (isMerged || !host.hasMailDue())) await host.conclude(run.text);
    if (!isLive(agent)) return;
    host.checkpoint();
    await nextReply(host, context).catch((error: unknown) => recover(host, context, error));
    if (!isLive(agent)) return;
  }
}

/** Tells the model its news, compacts if need be, and has it reply. */
async function nextReply(host: Host, context: Context): Promise<void> {
  const kit = await readyKit(host);
  // Mail is taken after compaction, so that none is summarised before it has been read.
  const mail = weightOf(
    host
      .news(roomForMail(kit))
      .map(({ text }) => text)
      .join(""),
  );
  if ((host.takeCompactionRequest() || isCrowded(kit, context, mail)) && hasHistory(context)) await compact(host, kit);
  const { closing: reason, maxSteps } = runOf(agentOf(host.ledger.state, host.id));
  const limit = reason ? undefined : outOfSteps(context.run, maxSteps);
  tell(host, [...host.news(roomForMail(kit)), ...(limit ? [lastReport(limit)] : [])]);
  if (context.messages.at(-1)?.role === "assistant") tell(host, [{ kind: "note", text: "[Flotilla] Go on." }]);
  await step(host, kit, context).catch(async (error: unknown) => {
    if (!(error instanceof ModelError && error.class === "overflow" && hasHistory(context))) throw error;
    await compact(host, kit);
    tell(host, host.news(0));
    await step(host, kit, context);
  });
}

async function readyKit(host: Host): Promise<Kit> {
  const { model } = host.kit();
  const { measure } = model;
  if (measure) await host.wait({ on: "model", text: `${model.name} to load` }, () => measure(host.signal));
  if (model.warning) host.ledger.publish({ type: "warning", text: model.warning });
  model.warning = undefined;
  return host.kit();
}

/** Throws the error, unless the run has ended over it or can go on in another way. */
function recover(host: Host, context: Context, error: unknown): void {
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
function step(host: Host, kit: Kit, context: Context): Promise<void> {
  const { id, ledger } = host;
  const { closing, outputSchema } = runOf(agentOf(ledger.state, id));
  const textOnly = closing !== undefined;
  return request(host, kit, {
    prompt: () => ({ system: kit.system, tools: kit.specs, messages: context.messages, textOnly, author: kit.author }),
    tokens: () => promptTokens(kit, context),
    streams: true,
    isOutdated: () => agentOf(ledger.state, id).inbox.some(isSteer),
    nudge: (text) => tell(host, [{ kind: "note", text: `[Flotilla] ${text}` }]),
    revise(reply) {
      const revised = recoverTextCalls(reply, kit.specs, { answersInJson: outputSchema !== undefined });
      // A last report is not asked for twice, and its calls are dropped.
      return textOnly ? { ...revised, finish: reply.finish } : revised;
    },
    accept(reply, promptTokens): Fact[] | undefined {
      const parts: ReplyPart[] = tidyReply(reply, context.callIds, textOnly);
      if (parts.length === 0 && textOnly)
        parts.push({ type: "text", text: context.run.text || "(No report was written.)" });
      if (parts.length === 0) return undefined;
      return [{ type: "replied", agent: id, parts, author: kit.author, promptTokens, model: kit.model.name }];
    },
  });
}
