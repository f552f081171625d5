// One request on the wire: watched for silence, and billed whatever becomes of it.
import type { JsonSchema, NewEvent } from "../../protocol/index.ts";
import { formatDuration, weightOf } from "../../text/index.ts";
import { Timeout, timeSkipped, unlessAborted } from "../../util/index.ts";
import { type Model, ModelError, type Prompt, type TokenCount, type WireReply } from "../models/index.ts";
import { type AgentConfig, tokensIn } from "./config.ts";
import { withImages } from "./images.ts";
import type { RunContext } from "./run-context.ts";

const LONGEST_REPLY = 4 * 1024 * 1024;

/** The caller commits the bill with the reply. That of a stream that broke is committed here. */
export async function exchange(
  run: RunContext,
  config: AgentConfig,
  spec: {
    prompt(): Prompt;
    outputSchema?: JsonSchema;
    streams: boolean;
    estimate: number;
    onActivity?(): void;
    onOutput(): void;
  },
): Promise<{ reply: WireReply; bill: NewEvent }> {
  const { id: agent, ledger } = run;
  const { model, effort, inactivityMs } = config;
  const prompt = spec.prompt();
  run.signal.throwIfAborted();

  const controller = new AbortController();
  const { signal } = controller;
  const abandon = () => controller.abort(run.signal.reason);
  let streamed = 0;
  const skipped = timeSkipped();
  const silence = new Timeout(inactivityMs, () =>
    controller.abort(
      silenceError(model, inactivityMs, { hasSlept: timeSkipped() > skipped, hasWritten: streamed > 0 }),
    ),
  );
  run.signal.addEventListener("abort", abandon);

  let shown = "";
  function show(stage: string): void {
    if (stage !== shown) ledger.publish({ type: "stage_changed", agent, stage });
    shown = stage;
  }

  let isAccepted = false;
  function billFor(counted: TokenCount | undefined, written: number): NewEvent {
    const tokens = counted ?? { input: spec.estimate, output: tokensIn(written), cacheRead: 0, cacheWrite: 0 };
    const usage = { inputTokens: tokens.input, outputTokens: tokens.output, costUsd: model.costOf?.(tokens) ?? null };
    return { type: "usage_counted", agent, usage, cachedTokens: tokens.cacheRead };
  }

  try {
    const sent = model.send({
      ...prompt,
      messages: withImages(prompt.messages, config),
      outputSchema: spec.outputSchema,
      effort,
      maxOutputTokens: model.affordableTokens ?? model.maxOutputTokens,
      quirks: model.quirks,
      cacheKey: `${ledger.state.sessionId}-${prompt.author}`,
      signal,
      onActivity(stage = "") {
        if (!signal.aborted) show(stage);
        isAccepted = true;
        silence.restart();
        spec.onActivity?.();
      },
      onDelta(kind, text) {
        if (streamed === 0 && text && !signal.aborted) spec.onOutput();
        streamed += text.length;
        if (streamed > LONGEST_REPLY) controller.abort(new ModelError("invalid", "the reply went on past 4 MB"));
        else if (kind !== "call" && spec.streams && !signal.aborted)
          ledger.publish({ type: `${kind}_delta`, agent, text });
      },
    });
    // A caller's own model may ignore the signal.
    const reply = await unlessAborted(sent, signal);
    const written = reply.tokens
      ? 0
      : weightOf(reply.parts.map((part) => (part.type === "call" ? part.input : part.text)).join(""));
    return { reply, bill: billFor(reply.tokens, written) };
  } catch (error) {
    // A provider also charges for a request that is cut while its model still thinks.
    if (streamed > 0 || (isAccepted && signal.aborted)) ledger.commit([billFor(undefined, streamed)]);
    throw error;
  } finally {
    show("");
    silence.clear();
    run.signal.removeEventListener("abort", abandon);
  }
}

function silenceError(
  model: Model,
  ms: number,
  { hasSlept, hasWritten }: Record<"hasSlept" | "hasWritten", boolean>,
): ModelError {
  const message = `the model was silent for ${formatDuration(ms)} (inactivityTimeout)`;
  // A connection may die without a word in an outage, or while the machine sleeps.
  if (hasSlept || model.limiter.disruption?.isOutage) return new ModelError("transient", message);
  return model.thinksSilently && !hasWritten
    ? new ModelError("bad-reply", message, { mostAttempts: 2 })
    : new ModelError("invalid", message);
}
