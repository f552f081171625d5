// Whether a model answers. One request of a few tokens tries the key, the credit and the model's id at once.
import { formatDuration, messageOf, oneLine } from "../../protocol/index.ts";
import { within } from "./deadline.ts";
import { type ErrorClass, ModelError } from "./errors.ts";
import type { Model } from "./model.ts";

export interface ProbeFailure {
  class: ErrorClass;
  /** Holds no key and no control code. */
  cause: string;
}

/** A local server may have to load the model first. */
const PATIENCE_MS = 60_000;

/** Undefined if it answers. */
export async function probeModel(model: Model, cancelled?: AbortSignal): Promise<ProbeFailure | undefined> {
  const answered = new AbortController();
  const timeout = within(PATIENCE_MS, cancelled);
  try {
    const { finish } = await model.send({
      system: "This is a test of the connection.",
      messages: [{ role: "user", text: "Reply with the word OK." }],
      tools: [],
      textOnly: true,
      author: "probe",
      cacheKey: "probe",
      signal: AbortSignal.any([answered.signal, timeout]),
      onActivity: () => {},
      // The first word is proof enough, and a model that thinks aloud could go on for minutes.
      // Not at once: Node throws out of the socket if a reply that has all arrived is aborted while it is read.
      onDelta: (_, text) => text && setImmediate(() => answered.abort()),
    });
    if (finish === "cut") throw new ModelError("bad-reply", "the reply was cut off");
  } catch (error) {
    if (answered.signal.aborted) return undefined;
    if (timeout.aborted) return { class: "transient", cause: `it was silent for ${formatDuration(PATIENCE_MS)}` };
    const cause = model.secret ? messageOf(error).replaceAll(model.secret, "[key]") : messageOf(error);
    return { class: error instanceof ModelError ? error.class : "invalid", cause: oneLine(cause, 500) };
  }
  return undefined;
}
