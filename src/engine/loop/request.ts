// Gets one usable reply from the model: through the limiter, within the budget, with bounded retries.

import type { NewEvent, ReplyPart } from "../../protocol/index.ts";
import { formatCount, oneLine } from "../../text/index.ts";
import { ModelError, type Prompt, type WireReply } from "../models/index.ts";
import { admit, type Pass } from "./admission.ts";
import type { AgentConfig } from "./config.ts";
import { exchange } from "./exchange.ts";
import type { Host } from "./host.ts";
import { learnWindow } from "./repair.ts";
import { Retries } from "./retries.ts";

export interface Ask {
  prompt(): Prompt;
  /** The estimated size of the prompt. */
  tokens(): number;
  /** Its text is shown as it arrives. */
  streams: boolean;
  /** A reply that reached the output limit will do. */
  mayBeCut?: boolean;
  revise?(reply: WireReply): WireReply;
  /** The facts that record the reply, or undefined if it is empty. */
  accept(parts: readonly ReplyPart[], promptTokens: number): NewEvent[] | undefined;
  /** After a wait: something has come that the prompt must include, so it is not sent. */
  isOutdated?(): boolean;
  /** Tells the model what was wrong with its reply. */
  nudge?(text: string): void;
}

/** It also resolves, with nothing sent, if the agent has moved to another model meanwhile. */
export async function request(host: Host, config: AgentConfig, ask: Ask): Promise<void> {
  const retries = new Retries(host, config.model);
  for (;;) {
    try {
      return await attemptOnce(host, config, ask, retries);
    } catch (error) {
      if (!(error instanceof ModelError) || host.signal.aborted) throw error;
      await retries.after(error);
    }
  }
}

async function attemptOnce(host: Host, config: AgentConfig, ask: Ask, retries: Retries): Promise<void> {
  const { model } = config;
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
    if (!pass || ask.isOutdated?.()) return;
    const { permit } = pass;
    await retries.confirmUp(permit);
    const hooks = { onActivity: letSiblingsGo, onOutput: permit.accepted };
    const { reply: written, bill } = await exchange(host, config, { ...ask, ...hooks, estimate });
    permit.succeeded();
    const reply = ask.revise?.(written) ?? written;
    // The credit may have been topped up since, and the next refusal will say if not.
    if (reply.finish === "length") model.affordableTokens = undefined;
    const isWhole = reply.finish === "stop" || (reply.finish === "length" && ask.mayBeCut);
    const events =
      isWhole && !host.signal.aborted ? ask.accept(reply.parts, reply.tokens?.input ?? estimate) : undefined;
    host.ledger.commit([bill, ...(events ?? [])]);
    if (!events) throw faultOf(reply, ask);
  } catch (error) {
    if (error instanceof ModelError && error.class === "overflow") learnWindow(host, model, error, estimate);
    if (error instanceof ModelError && pass) retries.report(pass.permit, error);
    throw error;
  } finally {
    pass?.release();
    letSiblingsGo?.();
  }
}

function faultOf({ finish, explanation }: WireReply, ask: Ask): ModelError {
  switch (finish) {
    case "stop":
      ask.nudge?.("Your reply was empty. Go on with a tool call, or answer in text.");
      return new ModelError("bad-reply", "the reply was empty");
    case "length":
      ask.nudge?.("Your reply was cut off at the output limit, and discarded. Write less at a time.");
      // Such a reply costs the most that one can.
      return new ModelError("bad-reply", "the reply was cut off at the output limit", { mostAttempts: 2 });
    case "malformed":
      ask.nudge?.(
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
