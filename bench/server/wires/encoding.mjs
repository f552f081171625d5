// What the hosted wires' events have in common.
import { randomBytes } from "node:crypto";

/** Stands for an id, a signature or encrypted reasoning, of which only the length matters here. */
export const opaque = (length) => randomBytes(length).toString("hex").slice(0, length);

export const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** A scripted reply's deltas, as its pieces of text and its calls. */
export const contentOf = ({ deltas }) => ({
  texts: deltas.flatMap(({ content }) => content ?? []),
  calls: deltas.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function)),
});
