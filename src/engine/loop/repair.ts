// Changes what a provider has refused, or the model itself, so that one refusal does not end a conversation, and tells the user.
import { labelOf, liveAgents } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import type { Model, ModelError, Quirk, Repair } from "../models/index.ts";
import type { RunContext } from "./run-context.ts";

const SMALLEST_LEARNED_WINDOW = 8192;

const QUIRKS: Record<Quirk, string> = {
  "no-reasoning-summary": "will not show its reasoning, so that is no longer asked for",
  "no-reasoning": "takes no settings for reasoning, so effort is no longer sent",
  "no-reasoning-field": "does not take its reasoning back, so that is now left out",
  "no-images": "cannot see images, so they are left out, and it is told so",
  "no-stream-options": "cannot be asked for its token counts, so they may be estimates",
  "max-completion-tokens": "takes its output limit as max_completion_tokens, which is now sent",
  "no-structured-output": "has no structured output, so a schema is now only stated in the prompt, and still checked",
  "no-cache-breakpoints": "takes no cache breakpoints, so they are no longer sent",
  "strict-messages": "has Mistral's rules for messages, which are now kept",
  "reasoning-on-calls": "wants reasoning_content with every call, which is now sent",
};

/** Siblings meet the same refusal, and the first of them has told the user. */
export function applyRepair(run: RunContext, model: Model, repair: Repair, refusal: string): void {
  if (repair.type === "reasoning") {
    run.commit([{ type: "withdrawn", agent: run.id, what: "reasoning" }]);
    run.warn(`${model.name} would not take back its earlier reasoning, so ${labelOf(run.agent)} goes on without it.`);
  } else if (repair.type === "images") {
    run.commit([{ type: "withdrawn", agent: run.id, what: "images" }]);
    run.warn(`${model.name}: ${refusal}. So ${labelOf(run.agent)} goes on without its images.`);
  } else if (repair.type === "schema") {
    const { outputSchema } = run.record;
    const trial = outputSchema && model.structuredOutput?.trialOf(outputSchema);
    if (!trial || trial.verdict === "refused") return;
    trial.verdict = "refused";
    run.warn(`${model.name}: ${refusal}. So this schema is now only stated in the prompt, and still checked.`);
  } else if (repair.type === "output-limit") {
    const field = repair.isBalance ? "affordableTokens" : "maxOutputTokens";
    const why = repair.isBalance
      ? "The account's credit covers only short replies of"
      : "The provider limits the replies of";
    // A balance falls with every request, which is not worth telling.
    if (repair.isBalance ? model[field] === undefined : model[field] !== repair.tokens)
      run.warn(`${why} ${model.name}, so each may now have ${formatCount(repair.tokens)} tokens.`);
    model[field] = repair.tokens;
  } else if (!model.quirks.has(repair.type)) {
    model.quirks.add(repair.type);
    run.warn(`${model.name} ${QUIRKS[repair.type]}.`);
  }
}

export function learnWindow(run: RunContext, model: Model, { details }: ModelError, estimate: number): void {
  const window = details.contextWindow ?? Math.max(estimate, SMALLEST_LEARNED_WINDOW);
  if (window >= model.contextWindow) return;
  model.contextWindow = window;
  const tokens = `${formatCount(window)} tokens`;
  run.warn(
    details.isPerMinute
      ? `The account may send ${model.name} ${tokens} a minute, so conversations are now compacted to fit that.`
      : `A request overflowed ${model.name}, so its context window is now taken to be ${tokens}. The provider's contextWindow sets it.`,
  );
}

/**
 * A provider goes on refusing for as long as the cause is in the conversation. If the run has been answered before, the
 * cause is likely in what came since, and the run goes on without that. Otherwise it fails, and leaves nothing behind.
 */
export function withdrawRefused(run: RunContext, { message }: ModelError): void {
  const { steps, hasWithdrawn } = run.context.progress;
  if (steps > 0 && !hasWithdrawn) {
    run.commit([{ type: "withdrawn", agent: run.id, what: "latest" }]);
    run.warn(`${message}. So ${labelOf(run.agent)} goes on without its latest results and messages.`);
    return;
  }
  const reason = `${message}; the refused turn was taken out of the conversation, so the next can go on`;
  run.end({ status: "failed", reason, result: null }, [{ type: "withdrawn", agent: run.id, what: "run" }]);
}

/** Moves the rest of the run to another model of the `fallback` setting. */
export function fallBack(run: RunContext, model: string, why: string): void {
  // A whole fleet falls back for the same cause, which is told once.
  const isKnown = liveAgents(run.state).some(({ runs }) => runs.at(-1)?.formerModels && runs.at(-1)?.model === model);
  run.commit([{ type: "fell_back", agent: run.id, model }]);
  const span = run.record.parent ? "run" : "turn";
  if (!isKnown) run.warn(`${why}. So ${labelOf(run.agent)} goes on with ${model} for this ${span} (fallback).`);
}
