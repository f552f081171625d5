// Whether a model answers. One request of a few tokens tries the key, the credit and the model's id at once.

import { formatDuration, oneLine } from "../../text/index.ts";
import { messageOf, redact, withinTime } from "../../util/index.ts";
import { type ErrorClass, ModelError } from "./errors.ts";
import type { Model } from "./model.ts";

export interface ProbeFailure {
  class: ErrorClass;
  /** Holds no key and no control code. */
  cause: string;
}

/** A local server may have to load the model first. */
const TIMEOUT_MS = 60_000;

/** Rejects with a `ModelError` unless the model answers. */
export async function sendProbe(model: Model, cancelled: AbortSignal): Promise<void> {
  const answered = new AbortController();
  const late = new ModelError("transient", `it was silent for ${formatDuration(TIMEOUT_MS)}`);
  const timeout = { ms: TIMEOUT_MS, late, signal: AbortSignal.any([answered.signal, cancelled]) };
  try {
    const { finish } = await withinTime(timeout, (signal) =>
      model.send({
        system: "This is a test of the connection.",
        messages: [{ role: "user", text: "Reply with the word OK." }],
        tools: [],
        textOnly: true,
        author: "probe",
        cacheKey: "probe",
        maxOutputTokens: model.affordableTokens ?? model.maxOutputTokens,
        quirks: model.quirks,
        signal,
        onActivity: () => {},
        // The first word is proof enough, and a model that thinks aloud could go on for minutes.
        // Not at once: Node throws out of the socket if a reply that has all arrived is aborted while it is read.
        onDelta: (_, text) => text && setImmediate(() => answered.abort()),
      }),
    );
    if (finish === "cut") throw new ModelError("bad-reply", "the reply was cut off");
  } catch (error) {
    // What a session would repair is no reason to reject the key or the model.
    if (!answered.signal.aborted && !(error instanceof ModelError && error.details.repair)) throw error;
  }
}

/** Undefined if it answers. */
export const probeModel = (
  model: Model,
  cancelled: AbortSignal = new AbortController().signal,
): Promise<ProbeFailure | undefined> =>
  sendProbe(model, cancelled).then(
    () => undefined,
    (error: unknown) => ({
      class: error instanceof ModelError ? error.class : "invalid",
      cause: oneLine(redact(messageOf(error), model.secrets), 500),
    }),
  );
