// The life of a request on any wire: check it, find its script, send the reply.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { retryAfter, tokensIn } from "./encoding.ts";
import { Decline, demand, parseObject, Refusal } from "./rules.ts";
import {
  type Answer,
  type Entry,
  type Format,
  type Frames,
  GAP,
  type HttpError,
  type HttpFault,
  type ModelRequest,
  type Reply,
  type Scripts,
  type Stream,
} from "./types.ts";

export interface ModelServer {
  url: string;
  /** The requests that broke no rule, in order of arrival. */
  requests: ModelRequest[];
  violations: string[];
  /** The refusals that follow from the server's options, which no client could foresee. */
  declined: string[];
  /** The routes asked outside the model API, such as `GET /api/ps`. */
  nativeRequests: string[];
  from(name: string): ModelRequest[];
  /** Breaks every connection, and refuses new ones until `up`. */
  down(): Promise<void>;
  up(): Promise<void>;
  close(): Promise<void>;
}

const MARKER = /@@(\w+(?:-\w+)*)/;
const STREAM_FAULTS: Reply["fault"][] = ["error-in-stream", "cut", "length", "stall"];

const lessDigits = (name: string) => name.replace(/\d+$/, "");
const isHttpFault = (fault: Reply["fault"]): fault is HttpFault => !!fault && !STREAM_FAULTS.includes(fault);

/** Of several formats, the route picks one. */
export async function serve(formats: [Format, ...Format[]], scripts: Scripts): Promise<ModelServer> {
  const requests: ModelRequest[] = [];
  const violations: string[] = [];
  const declined: string[] = [];
  const nativeRequests: string[] = [];
  const refusedTurns: { name: string; turn: string; refusal: string }[] = [];

  async function replyFor(format: Format, request: ModelRequest): Promise<Reply> {
    const { name, told, latest } = request;
    const earlier = refusedTurns.find((refused) => refused.name === name && told.includes(refused.turn));
    if (earlier) return { refusal: earlier.refusal };
    const reply = await replyTo(request, scripts);
    const { refusal } = reply;
    if (format.keepsRefusing && refusal !== undefined && latest) refusedTurns.push({ name, turn: latest, refusal });
    return reply;
  }

  const server = createServer(async (incoming, response) => {
    const raw = await readText(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const format = formats.find(({ route }) => route.test(incoming.url ?? "")) ?? formats[0];
    const hangUp = new AbortController();
    response.on("close", () => hangUp.abort());
    try {
      const route = `${incoming.method} ${incoming.url}`;
      const body = format.native?.(route, parseObject(raw));
      if (body) {
        nativeRequests.push(route);
        return sendJson(response, { status: 200, body });
      }
      const request = readRequest(format, incoming, raw);
      format.check(request);
      requests.push(request);
      await respond(format, () => replyFor(format, request), request, response, hangUp.signal);
    } catch (error) {
      if (error instanceof Error && error.name === "AbortError") return;
      const refusal = error instanceof Refusal ? error : new Refusal(`Malformed request or failed script: ${error}`);
      (refusal instanceof Decline ? declined : violations).push(refusal.message);
      if (response.headersSent) response.destroy();
      else sendJson(response, refusal.response ?? format.invalid(refusal.message));
    }
  });
  // Closing an idle connection could race with a client that is about to use it again.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });

  return {
    url: `http://127.0.0.1:${port}${formats[0].base}`,
    requests,
    violations,
    declined,
    nativeRequests,
    from: (name) => requests.filter((request) => request.name === name || lessDigits(request.name) === name),
    down: close,
    async up() {
      await once(server.listen(port, "127.0.0.1"), "listening");
    },
    close,
  };
}

function readRequest(format: Format, { method, url = "", headers }: IncomingMessage, raw: string): ModelRequest {
  if (method !== "POST" || !format.route.test(url)) {
    const message = `No such route: ${method} ${url}`;
    throw new Refusal(message, { ...format.invalid(message), status: 404 });
  }
  if (!format.isAuthorized(headers, url, raw)) {
    throw new Refusal("The API key is missing or wrong", format.faults({ model: "", tokens: 0 })["bad-key"]);
  }
  const body = parseObject(raw);
  demand(body, "The request body is not a JSON object");
  const { model, system, tools, entries } = format.read(body, url);
  demand(model, "model is required");

  const isAssistant = (entry?: Entry) => entry?.from === "assistant";
  const join = (some: Entry[]) => some.map((entry) => entry.text).join("\n");
  return {
    name: MARKER.exec(join(entries.filter((entry) => entry.from === "user")))?.[1] ?? "main",
    step: entries.filter((entry, index) => isAssistant(entry) && !isAssistant(entries[index - 1])).length,
    model,
    body,
    headers,
    bytes: Buffer.byteLength(raw),
    tools,
    system,
    told: join(entries.filter((entry) => !isAssistant(entry))),
    latest: join(entries.slice(entries.findLastIndex(isAssistant) + 1)),
    usage: { input: tokensIn(raw), output: 0, cacheRead: 0, cacheWrite: 0 },
  };
}

async function replyTo(request: ModelRequest, scripts: Scripts): Promise<Reply> {
  const script = scripts[request.name] ?? scripts[lessDigits(request.name)];
  const entry = Array.isArray(script) ? (script[request.step] ?? script.at(-1)) : script;
  demand(entry, `No script for "@@${request.name}", which was told: ${request.told.slice(0, 200)}`);
  return typeof entry === "function" ? entry(request) : entry;
}

async function respond(
  format: Format,
  getReply: () => Promise<Reply>,
  request: ModelRequest,
  response: ServerResponse,
  signal: AbortSignal,
) {
  // Looked up on arrival, so requests that start together all miss.
  const cache = format.cache?.(request);
  const reply = await getReply();
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal });

  const { model, usage } = request;
  const { fault, retryAfterSeconds, upstream } = reply;
  const details = { model, tokens: usage.input, retryAfterSeconds, upstream };
  const error = reply.error ?? (isHttpFault(fault) && format.faults(details)[fault]);
  if (error) {
    // A request that is turned away costs nothing.
    usage.input = 0;
    const headers = { ...(error.status >= 500 && retryAfter(retryAfterSeconds)), ...error.headers };
    return sendJson(response, { ...error, headers });
  }

  const answer = answerFrom(reply);
  const { reasoning, note, blocks = [], deltas, calls } = answer;
  const said = [...blocks.flatMap(Object.values), reasoning, note, ...deltas, ...calls.map((c) => c.name + c.json)];
  usage.output = tokensIn(said.join(""));
  usage.cacheRead = Math.min(cache?.read ?? 0, usage.input);
  usage.cacheWrite = Math.min(cache?.written ?? 0, usage.input - usage.cacheRead);
  cache?.commit();

  response.writeHead(200, { "content-type": format.contentType ?? "text/event-stream" });
  for (const frame of framesOf(format.stream(request, answer), reply)) {
    if (frame !== GAP) response.write(frame);
    else if (reply.gapMs) await sleep(reply.gapMs, undefined, { signal });
  }
  if (reply.fault !== "stall") response.end();
}

function answerFrom({ text, reasoning, note, blocks, refusal, calls = [], callId, fault }: Reply): Answer {
  const spoken = text ?? (fault && calls.length === 0 ? "This reply begins and" : "");
  return {
    reasoning,
    note,
    blocks,
    refusal,
    deltas: spoken.match(/\S+\s*|\s+/g) ?? [],
    calls: calls.map(([name, args]) => ({
      id: callId,
      name,
      json: typeof args === "string" ? args : JSON.stringify(args),
    })),
    atLimit: fault === "length",
  };
}

function* framesOf(stream: Stream, { fault, calls }: Reply): Frames {
  const finishes = !fault || fault === "length";
  yield* stream.opening();
  if (finishes || calls?.length) yield* stream.calls();
  if (finishes) yield* stream.finish();
  if (fault === "error-in-stream") yield* stream.overload();
}

function sendJson(response: ServerResponse, { status, headers, body }: HttpError) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
