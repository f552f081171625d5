// Gets one usable reply from the model: through the limiter, within the budget, with bounded retries.
import { randomUUID } from "node:crypto";
import { callsIn, type JsonSchema, type NewEvent, type ReplyPart, textIn } from "../../protocol/index.ts";

import { formatCount, oneLine } from "../../text/index.ts";
import { unlessAborted } from "../../util/index.ts";
import { type Model, ModelError, type Prompt, type SchemaTrial, type WireReply } from "../models/index.ts";
import { type Admission, admit } from "./admission.ts";
import type { AgentConfig } from "./config.ts";
import { exchange } from "./exchange.ts";
import { learnWindow } from "./repair.ts";
import { Retries } from "./retries.ts";
import type { RunContext } from "./run-context.ts";
import type { RunPolicy } from "./run-policy.ts";

const MAX_CALLS = 10_000;

export interface RequestSpec {
  prompt(): Prompt;
  /** The provider holds the reply to it, if it can. The prompt has to state it either way. */
  outputSchema?: JsonSchema;
  /** The estimated size of the prompt. */
  tokens(): number;
  /** Its text is shown as it arrives. */
  streams: boolean;
  /** A reply that reached the output limit will do. */
  mayBeCut?: boolean;
  revise?(reply: WireReply): WireReply;
  /** The events that record the reply, or undefined if it is empty. */
  accept(parts: readonly ReplyPart[], promptTokens: number): NewEvent[] | undefined;
  /** After a wait: something has come that the prompt must include, so it is not sent. */
  isOutdated?(): boolean;
  /** Tells the model what was wrong with its reply. */
  nudge?(text: string): void;
}

/** It also resolves, with nothing sent, if the agent has moved to another model meanwhile. */
export async function request(
  run: RunContext,
  policy: RunPolicy,
  config: AgentConfig,
  spec: RequestSpec,
): Promise<void> {
  const retries = new Retries(run, policy, config.model);
  const first = trialOf(config.model, spec);
  const letSiblingsGo = first && (await unlessAborted(first.enter(), run.signal));
  try {
    for (;;) {
      const trial = trialOf(config.model, spec);
      try {
        return await attemptOnce(run, policy, config, spec, { retries, trial, onAccepted: letSiblingsGo });
      } catch (error) {
        if (!(error instanceof ModelError) || run.signal.aborted) throw error;
        await retries.after(trial?.suspect(error) ?? error);
      }
    }
  } finally {
    letSiblingsGo?.();
  }
}

/** Undefined if the request is to go with the plain prompt. */
function trialOf({ structuredOutput, quirks }: Model, { outputSchema }: RequestSpec): SchemaTrial | undefined {
  const trial = outputSchema && structuredOutput?.trialOf(outputSchema);
  return trial?.verdict === "refused" || quirks.has("no-structured-output") ? undefined : trial;
}

async function attemptOnce(
  run: RunContext,
  policy: RunPolicy,
  config: AgentConfig,
  spec: RequestSpec,
  { retries, trial, onAccepted }: { retries: Retries; trial?: SchemaTrial; onAccepted?(): void },
): Promise<void> {
  const { model } = config;
  const estimate = spec.tokens();
  if (estimate > model.contextWindow) {
    const sizes = `about ${formatCount(estimate)} tokens, and the context window holds ${formatCount(model.contextWindow)}`;
    throw new ModelError(
      "overflow",
      `the request needs ${sizes}; send less, or set the provider's contextWindow if it is larger`,
    );
  }
  // Each map has a prefix of its own.
  const letSiblingsGo = await model.warmUp?.enter(spec.prompt().author + (run.agent.item?.map ?? ""));
  function onActivity(): void {
    letSiblingsGo?.();
    onAccepted?.();
  }
  let admission: Admission | undefined;
  try {
    admission = await admit(run, policy, model, estimate);
    if (!admission || spec.isOutdated?.()) return;
    const { permit } = admission;
    await retries.confirmUp(permit);
    const sending = { ...spec, outputSchema: trial?.schema, estimate, onActivity, onOutput: permit.accepted };
    const { reply: written, bill } = await exchange(run, config, sending);
    permit.succeeded();
    model.isKeyRefused = false;
    if (trial) trial.verdict ??= "accepted";
    const reply = spec.revise?.(written) ?? written;
    // The credit may have been topped up since, and the next refusal will say if not.
    if (reply.finish === "length") model.affordableTokens = undefined;
    const hasTooManyCalls = callsIn(reply.parts).length > MAX_CALLS;
    const isWhole = reply.finish === "stop" || (reply.finish === "length" && spec.mayBeCut);
    const events =
      isWhole && !hasTooManyCalls && !run.signal.aborted
        ? spec.accept(reply.parts, reply.tokens?.input ?? estimate)
        : undefined;
    run.ledger.commit([bill, ...(events ?? [])]);
    if (!events) throw hasTooManyCalls ? tooManyCalls(spec) : faultOf(reply, spec);
  } catch (error) {
    if (error instanceof ModelError && error.class === "overflow") learnWindow(run, model, error, estimate);
    if (error instanceof ModelError && error.class === "credential") model.isKeyRefused = true;
    if (error instanceof ModelError && admission) retries.report(admission.permit, error);
    throw error;
  } finally {
    admission?.release();
    letSiblingsGo?.();
  }
}

function tooManyCalls(spec: RequestSpec): ModelError {
  const most = formatCount(MAX_CALLS);
  spec.nudge?.(`Nothing ran: a reply can hold at most ${most} tool calls. Make fewer at a time.`);
  return new ModelError("bad-reply", `the reply held more than ${most} tool calls`, { mostAttempts: 2 });
}

function faultOf({ finish, explanation }: WireReply, spec: RequestSpec): ModelError {
  switch (finish) {
    case "stop":
      spec.nudge?.("Your reply was empty. Go on with a tool call, or answer in text.");
      return new ModelError("bad-reply", "the reply was empty");
    case "length":
      spec.nudge?.("Your reply was cut off at the output limit, and discarded. Write less at a time.");
      // Such a reply costs the most that one can.
      return new ModelError("bad-reply", "the reply was cut off at the output limit", { mostAttempts: 2 });
    case "malformed":
      spec.nudge?.(
        "Nothing ran: your tool call was malformed, or written as text. Make a real call, with valid JSON arguments. To only show one, put it in a code fence.",
      );
      return new ModelError("bad-reply", "the model's tool call was malformed, or written as text");
    case "cut":
      return new ModelError("bad-reply", "the reply was cut off before its end");
    case "overflow":
      return new ModelError("overflow", "the reply did not fit the context window");
    case "refused":
      return new ModelError(
        "refusal",
        `the provider refused to answer (${oneLine(explanation ?? "its content filter", 400)})`,
      );
  }
}

const PORTABLE_ID = /^[a-zA-Z0-9_-]{1,40}$/;

const isSigned = ({ type, providerData }: ReplyPart): boolean => type === "reasoning" && providerData !== undefined;

/** Makes a reply one that every provider will take back as history. Empty if it has neither an answer nor a call. */
export function tidyReply(parts: readonly ReplyPart[], usedIds: ReadonlySet<string>, textOnly: boolean): ReplyPart[] {
  const ids = new Set<string>();
  // Signed reasoning has to keep its place, so blank text before it stays.
  const lastSigned = parts.findLastIndex(isSigned);
  const tidied = parts.flatMap((part, index): ReplyPart[] => {
    if (part.type !== "call") return part.text.trim() || index <= lastSigned ? [part] : [];
    if (textOnly) return [];
    const usable = PORTABLE_ID.test(part.id) && !usedIds.has(part.id) && !ids.has(part.id);
    const id = usable ? part.id : `call_${randomUUID().replaceAll("-", "")}`;
    ids.add(id);
    return [{ ...part, id, tool: part.tool.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed" }];
  });
  return textIn(tidied) || callsIn(tidied).length > 0 ? tidied : [];
}
