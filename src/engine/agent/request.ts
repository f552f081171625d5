// Gets one usable reply from the model: through the limiter, within the budget, with bounded retries.
import { setTimeout as sleep } from "node:timers/promises";
import { counted, type Fact, formatCount, formatDuration, type ReplyPart } from "../../protocol/index.ts";
import { type Model, ModelError, type Permit, type Prompt, type WireReply } from "../models/index.ts";
import { exchange } from "./exchange.ts";
import type { Host } from "./host.ts";
import type { Kit } from "./kit.ts";

export interface Ask {
  prompt(): Prompt;
  /** The estimated size of the prompt. */
  tokens(): number;
  /** Its text is shown as it arrives. */
  streams: boolean;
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
      const { class: kind, message, retryAfterMs = 0 } = error;
      const giveUp = (why: string) => new ModelError(kind, `${kit.model.name}: ${redact(message, kit.model)}${why}`);
      if (kind !== "transient" && kind !== "bad-reply" && kind !== "rate-limit") throw giveUp("");
      if (retryAfterMs > LONGEST_RETRY_AFTER_MS)
        throw giveUp(`; the server asks to wait ${formatDuration(retryAfterMs)}`);
      const refusesAll = kind === "rate-limit" && kit.model.limiter.strikes >= ATTEMPTS[kind];
      if (++failures[kind] >= ATTEMPTS[kind] || refusesAll)
        throw giveUp(`; gave up after ${counted(attempt, "attempt")}`);

      host.ledger.publish({ type: "retrying", agent: host.id, attempt, reason: redact(message, kit.model) });
      // After a rate limit, the waiting is the limiter's.
      if (kind !== "transient") continue;
      const delay = FIRST_RETRY_MS * 2 ** (failures[kind] - 1);
      const waiting = { on: "model", text: `another try at ${kit.model.name}`, until: Date.now() + delay } as const;
      await host.wait(waiting, () => sleep(delay, undefined, { signal: host.signal }));
    }
  }
}

const redact = (text: string, { secret }: Model): string =>
  secret && secret.length >= 8 ? text.replaceAll(secret, "[the key]") : text;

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
  const permit = model.limiter.tryAcquire() ?? (await queueFor(host, model));
  let giveBack: (() => void) | undefined;
  try {
    giveBack = await host.reserve(model, estimate);
    if (ask.isOutdated?.()) return;
    const { reply, bill } = await exchange(host, kit, ask, estimate);
    permit.succeeded();
    const facts =
      reply.finish === "stop" && !host.signal.aborted
        ? ask.accept(reply.parts, reply.tokens?.input ?? estimate)
        : undefined;
    host.ledger.commit([bill, ...(facts ?? [])]);
    if (!facts) throw faultOf(reply.finish, ask);
  } catch (error) {
    if (error instanceof ModelError) learnFrom(error, model, permit, estimate);
    throw error;
  } finally {
    giveBack?.();
    permit.release();
  }
}

async function queueFor(host: Host, { limiter, name }: Model): Promise<Permit> {
  const until = limiter.coolingUntil;
  const text = until ? `the rate limit of ${name} to cool down` : `its turn at ${name}`;
  let permit: Permit | undefined;
  try {
    return await host.wait({ on: "model", text, until }, async () => {
      permit = await limiter.acquire(host.urgent, host.signal);
      return permit;
    });
  } catch (error) {
    permit?.release();
    throw error;
  }
}

function learnFrom(error: ModelError, model: Model, permit: Permit, estimate: number): void {
  if (error.class === "rate-limit" && (error.retryAfterMs ?? 0) <= LONGEST_RETRY_AFTER_MS)
    permit.refused(error.retryAfterMs);
  if (error.class === "overflow") {
    model.contextWindow = Math.min(
      model.contextWindow,
      error.contextWindow ?? Math.max(estimate, SMALLEST_LEARNED_WINDOW),
    );
  }
}

function faultOf(finish: WireReply["finish"], ask: Ask): ModelError {
  switch (finish) {
    case "stop":
      ask.nudge?.("Your reply was empty. Go on with a tool call, or answer in text.");
      return new ModelError("bad-reply", "the reply was empty");
    case "length":
      ask.nudge?.("Your reply was cut off at the output limit, and discarded. Write less at a time.");
      return new ModelError("bad-reply", "the reply was cut off at the output limit");
    case "cut":
      return new ModelError("bad-reply", "the reply was cut off before its end");
    case "overflow":
      return new ModelError("overflow", "the reply did not fit the context window");
    case "filtered":
      return new ModelError("invalid", "the provider's content filter stopped the reply");
  }
}
