// A request whose reply is a stream of server-sent events, in any provider's format.
// The formats are read here because the vendors' packages check every event against a schema, which doubles a fleet's CPU time.
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { oneLine } from "../../../text/index.ts";
import { classify, ModelError } from "../errors.ts";
import type { Wire, WireReply, WireRequest } from "../wire.ts";
import { post } from "./http.ts";

export interface Route {
  url: string;
  headers(): Record<string, string> | Promise<Record<string, string>>;
}

export interface Format<Event> {
  body(request: WireRequest): object;
  reader(onDelta: WireRequest["onDelta"]): Reader<Event>;
}

/** Gathers one reply from its events. */
export interface Reader<Event> {
  read(event: Event): void;
  /** `isDone`: the stream ended with `[DONE]`. */
  reply(isDone: boolean): WireReply;
}

const MAX_ERROR_LENGTH = 16_000;

export const streamingWire =
  <Event>(route: Route, format: Format<Event>): Wire =>
  async (request) => {
    const { status, headers, read } = await post({
      url: route.url,
      headers: { "content-type": "application/json", "user-agent": "flotilla", ...(await route.headers()) },
      body: JSON.stringify(format.body(request)),
      signal: request.signal,
      onActivity: request.onActivity,
    });
    const reader = format.reader(request.onDelta);
    let isDone = false;
    const parser = createParser({
      onEvent({ data }) {
        if (data === "[DONE]") isDone = true;
        else if (data) reader.read(parseEvent(data) as Event);
      },
    });
    const decoder = new StringDecoder();
    let opening = "";
    await read((chunk) => {
      const text = decoder.write(chunk);
      if (opening.length < MAX_ERROR_LENGTH) opening += text;
      if (status === 200) parser.feed(text);
    });
    if (status !== 200 || /^\s*\{\s*("type":\s*)?"error"/.test(opening))
      throw classify({ status: status === 200 ? undefined : status, headers, body: opening });
    if (/^\s*[<{[]/.test(opening))
      throw new ModelError(
        "invalid",
        `the server did not answer with a stream; check the baseUrl (${oneLine(opening, 80)})`,
      );
    // Some servers leave out the empty line that ends the last event.
    if (opening && !isDone) parser.feed("\n\n");
    return reader.reply(isDone);
  };

function parseEvent(data: string): unknown {
  let event: { error?: unknown; type?: string; response?: { error?: unknown } };
  try {
    event = JSON.parse(data) ?? {};
  } catch {
    throw new ModelError("transient", `the stream held something other than JSON (${oneLine(data, 80)})`);
  }
  if (event.response?.error) throw classify({ body: JSON.stringify({ error: event.response.error }) });
  if (event.error || event.type === "error") throw classify({ body: data });
  return event;
}
