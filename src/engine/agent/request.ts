// Gets one usable reply from the model: through the limiter, within the budget, with bounded retries.

import { setTimeout as sleep } from "node:timers/promises";
import { counted, type Fact, formatCount, formatDuration, type ReplyPart } from "../../protocol/index.ts";
import { type Model, ModelError, type Prompt, redact, type WireReply } from "../models/index.ts";
import { admit, type Pass } from "./admission.ts";
import { exchange } from "./exchange.ts";
import type { Host } from "./host.ts";
import type { Kit } from "./kit.ts";

export interface Ask {
  prompt(): Prompt;
  /** The estimated size of the prompt. */
  tokens(): number;
  /** Its text is shown as it arrives. */
  streams: boolean;
  /** A reply that reached the output limit will do. */
  mayBeCut?: boolean;
  /** The facts that record the reply, or undefined if it is empty. */
  accept(parts: readonly ReplyPart[], promptTokens: number): Fact[] | undefined;
  /** After a wait: something has come that the prompt must include, so it is not sent. */
  isOutdated?(): boolean;
  /** Tells the model what was wrong with its reply. */
  nudge?(text: string): void;
}

const ATTEMPTS = { transient: 5, "bad-reply": 3, "rate-limit": 8 };
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_AFTER_MS = 15 * 60_000;
const SMALLEST_LEARNED_WINDOW = 8192;

export async function request(host: Host, kit: Kit, ask: Ask): Promise<void> {
  const failures = { transient: 0, "bad-reply": 0, "rate-limit": 0 };
  for (let attempt = 1; ; attempt++) {
    try {
      return await attemptOnce(host, kit, ask);
    } catch (error) {
      if (!(error instanceof ModelError) || host.signal.aborted) throw error;
      const { class: kind, retryAfterMs = 0 } = error;
      const message = redact(error.message, kit.model.secret);
      const giveUp = (why: string) => new ModelError(kind, `${kit.model.name}: ${message}${why}`);
      if (kind !== "transient" && kind !== "bad-reply" && kind !== "rate-limit") throw giveUp("");
      if (retryAfterMs > LONGEST_RETRY_AFTER_MS)
        throw giveUp(`; the server asks to wait ${formatDuration(retryAfterMs)}`);
      const refusesAll = kind === "rate-limit" && kit.model.limiter.strikes >= ATTEMPTS[kind];
      if (++failures[kind] >= ATTEMPTS[kind] || refusesAll)
        throw giveUp(`; gave up after ${counted(attempt, "attempt")}`);

      host.ledger.publish({ type: "retrying", agent: host.id, attempt, reason: message });
      // After a rate limit, the waiting is the limiter's.
      if (kind !== "transient") continue;
      const delay = FIRST_RETRY_MS * 2 ** (failures[kind] - 1);
      const waiting = { on: "model", text: `another try at ${kit.model.name}`, until: Date.now() + delay } as const;
      await host.wait(waiting, () => sleep(delay, undefined, { signal: host.signal }));
    }
  }
}

async function attemptOnce(host: Host, kit: Kit, ask: Ask): Promise<void> {
  const { model } = kit;
  const estimate = ask.tokens();
  if (estimate > model.contextWindow) {
    const sizes = `about ${formatCount(estimate)} tokens, and the context window holds ${formatCount(model.contextWindow)}`;
    throw new ModelError(
      "overflow",
      `the request needs ${sizes}; send less, or set the provider's contextWindow if it is larger`,
    );
  }
  const letSiblingsGo = await model.warmUp?.enter(ask.prompt().author);
  let pass: Pass | undefined;
  try {
    pass = await admit(host, model, estimate);
    if (ask.isOutdated?.()) return;
    const { reply, bill } = await exchange(host, kit, { ...ask, estimate, onActivity: letSiblingsGo });
    pass.permit.succeeded();
    const isWhole = reply.finish === "stop" || (reply.finish === "length" && ask.mayBeCut);
    const facts =
      isWhole && !host.signal.aborted ? ask.accept(reply.parts, reply.tokens?.input ?? estimate) : undefined;
    host.ledger.commit([bill, ...(facts ?? [])]);
    if (!facts) throw faultOf(reply.finish, ask);
  } catch (error) {
    if (error instanceof ModelError && error.class === "overflow") learnWindow(host, model, error, estimate);
    const isRefusal = error instanceof ModelError && error.class === "rate-limit";
    if (isRefusal && (error.retryAfterMs ?? 0) <= LONGEST_RETRY_AFTER_MS) pass?.permit.refused(error.retryAfterMs);
    throw error;
  } finally {
    pass?.release();
    letSiblingsGo?.();
  }
}

function learnWindow(host: Host, model: Model, { contextWindow: stated }: ModelError, estimate: number): void {
  const window = stated ?? Math.max(estimate, SMALLEST_LEARNED_WINDOW);
  if (window >= model.contextWindow) return;
  model.contextWindow = window;
  const text = `A request overflowed ${model.name}, so its context window is now taken to be ${formatCount(window)} tokens. The provider's contextWindow sets it.`;
  host.ledger.publish({ type: "warning", text });
}

function faultOf(finish: WireReply["finish"], ask: Ask): ModelError {
  switch (finish) {
    case "stop":
      ask.nudge?.("Your reply was empty. Go on with a tool call, or answer in text.");
      return new ModelError("bad-reply", "the reply was empty");
    case "length":
      ask.nudge?.("Your reply was cut off at the output limit, and discarded. Write less at a time.");
      return new ModelError("bad-reply", "the reply was cut off at the output limit");
    case "malformed":
      ask.nudge?.("Your tool call was malformed, and was discarded. Send it again, with valid JSON arguments.");
      return new ModelError("bad-reply", "the model's tool call was malformed");
    case "cut":
      return new ModelError("bad-reply", "the reply was cut off before its end");
    case "overflow":
      return new ModelError("overflow", "the reply did not fit the context window");
    case "filtered":
      return new ModelError("invalid", "the provider's content filter stopped the reply");
  }
}
