// The connection to one server: its start, its calls, and its end, which is reported once.

import { setMaxListeners } from "node:events";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { formatCount, formatDuration, oneLine } from "../../text/index.ts";
import { messageOf, Timeout, unlessAborted, withinTime } from "../../util/index.ts";
import type { McpServer } from "../settings/index.ts";
import { httpTransport, SessionExpiredError } from "./http.ts";
import { OutputLimiter } from "./output-limiter.ts";
import { resultOf } from "./result.ts";
import { ProcessTransport } from "./stdio.ts";
import type { ConnectionOptions, McpResult } from "./types.ts";

declare const FLOTILLA_VERSION: string;

const MAX_PAGES = 100;
const MAX_LISTED = 1000;
const TERMINATE_TIMEOUT_MS = 500;
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A call ends after this long, however much progress it reports. */
const MAX_CALL_MS = 3_600_000;

// Looser than the SDK's, with which one bad tool would cost the server all the others.
const PAGE = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** As its server lists it, before the schema is rewritten for the models. */
interface ListedTool {
  name: string;
  inputSchema: unknown;
}

export class McpConnection {
  readonly name: string;
  readonly #server: McpServer;
  readonly #setup: ConnectionOptions;
  readonly #alive = new AbortController();
  #client?: Promise<Client>;
  /** The last is in use. Calls may still be under way on the others. */
  readonly #transports: Transport[] = [];
  #hasStarted = false;
  #closed?: Promise<void>;

  constructor(server: McpServer, setup: ConnectionOptions) {
    this.name = server.name;
    this.#server = server;
    this.#setup = setup;
    setMaxListeners(0, this.#alive.signal);
  }

  /** Its tools as it describes them. None if it fails. */
  async open(): Promise<unknown[]> {
    const { startTimeout: ms } = this.#setup;
    const late = new Error(`it was not ready within ${formatDuration(ms)} (mcp.startTimeout)`);
    try {
      const tools = await withinTime({ ms, late, signal: this.#alive.signal }, async () => {
        // The SDK gets a longer timeout so that ours fires first: ours also covers connecting and every page.
        const client = await this.#connected(2 * ms);
        return client.getServerCapabilities()?.tools ? this.#list(client, 2 * ms) : [];
      });
      this.#hasStarted = true;
      return tools;
    } catch (error) {
      this.#fail(causeOf(error));
      return [];
    }
  }

  /** When the signal fires, the server is told to stop. */
  async call(tool: ListedTool, input: Record<string, unknown>, signal: AbortSignal): Promise<McpResult> {
    const { callTimeout: timeout, warn } = this.#setup;
    const { signal: alive } = this.#alive;
    alive.throwIfAborted();
    // The SDK's own timers would count a laptop's sleep.
    const timeUp = new AbortController();
    const idle = new Timeout(timeout, () => timeUp.abort());
    const whole = new Timeout(Math.max(timeout, MAX_CALL_MS), () => timeUp.abort());
    const options = {
      signal: AbortSignal.any([signal, timeUp.signal]),
      timeout: NO_TIMEOUT_MS,
      onprogress: () => idle.restart(),
    };
    try {
      return resultOf(await unlessAborted(this.#callTool(tool, input, options), AbortSignal.any([alive, signal])));
    } catch (error) {
      signal.throwIfAborted();
      if (alive.aborted) throw refusal(`${messageOf(alive.reason)} The outcome of this call is unknown.`);
      if (!timeUp.signal.aborted) {
        // An error with a numeric code came from the server. The model gets it, and the user is not warned.
        const isAnswer = error instanceof Error && "code" in error && typeof error.code === "number";
        if (!isAnswer) warn(`A call to the MCP server ${this.name} failed: ${causeOf(error)}.`);
        return { ok: false, text: causeOf(error, 2000) };
      }
      const late = `The MCP server ${this.name} did not answer ${oneLine(tool.name, 60)} in time (mcp.callTimeout is ${formatDuration(timeout)}), so the call was cancelled.`;
      warn(late);
      throw refusal(`${late} Its outcome is unknown.`);
    } finally {
      idle.clear();
      whole.clear();
    }
  }

  close(): Promise<void> {
    this.#alive.abort(refusal("The session is closed."));
    this.#closed ??= this.#disconnect();
    return this.#closed;
  }

  #connected(timeout = this.#setup.startTimeout): Promise<Client> {
    this.#client ??= this.#connect(timeout);
    return this.#client;
  }

  /** `initialize` goes first, since some older servers exit or hang on any other first request. */
  async #connect(timeout: number): Promise<Client> {
    try {
      return await this.#handshake("legacy", timeout);
    } catch (error) {
      if (this.#server.type === "sse" || !mayNeedNewerProtocol(error)) throw error;
      // The first process may hold a lock or a port that the second needs.
      await this.#transports.at(-1)?.close();
      this.#alive.signal.throwIfAborted();
      return this.#handshake("auto", timeout);
    }
  }

  /** With "auto" the SDK asks which versions the server speaks, and falls back to `initialize`. */
  async #handshake(mode: "legacy" | "auto", timeout: number): Promise<Client> {
    const client = new Client({ name: "flotilla", version: FLOTILLA_VERSION }, { versionNegotiation: { mode } });
    const transport = this.#newTransport();
    this.#transports.push(transport);
    await client.connect(transport, { timeout });
    return client;
  }

  /** If the server's session has expired, concurrent calls reconnect once and retry. */
  async #callTool(tool: ListedTool, input: Record<string, unknown>, options: RequestOptions): Promise<CallToolResult> {
    // From 2026-07-28 on, a schema can name arguments that must be repeated in HTTP headers.
    const toolDefinition = tool as Tool;
    const send = async (client: Promise<Client>) =>
      (await client).callTool({ name: tool.name, arguments: input }, { ...options, toolDefinition });
    const used = this.#connected();
    try {
      return await send(used);
    } catch (error) {
      if (!(error instanceof SessionExpiredError) || this.#alive.signal.aborted) throw error;
      if (this.#client === used) {
        this.#client = undefined;
        this.#connected().catch((cause: unknown) => this.#fail(causeOf(cause)));
      }
      return send(this.#connected());
    }
  }

  async #disconnect(): Promise<void> {
    const transport = this.#transports.at(-1);
    if (transport instanceof StreamableHTTPClientTransport)
      await unlessAborted(transport.terminateSession(), AbortSignal.timeout(TERMINATE_TIMEOUT_MS)).catch(() => {});
    await Promise.allSettled(this.#transports.map((each) => each.close()));
  }

  #fail(cause: string): void {
    if (this.#alive.signal.aborted) return;
    const text = this.#hasStarted
      ? `The MCP server ${this.name} has stopped: ${cause}. Its tools fail until the session is opened again.`
      : `The MCP server ${this.name} did not start: ${cause}. The session goes on without it.`;
    this.#alive.abort(refusal(text));
    this.#setup.warn(text);
    void this.close();
  }

  #newTransport(): Transport {
    const server = this.#server;
    const fail = (cause: string) => this.#fail(cause);
    const limiter = new OutputLimiter(fail);
    if (server.type === "stdio") return new ProcessTransport(server, { ...this.#setup, limiter, onExit: fail });
    const transport = httpTransport(server, {
      limiter,
      onDisconnect: () => fail("the connection broke during a call"),
    });
    // The SDK calls these before its own handlers.
    transport.onmessage = () => limiter.message();
    transport.onerror = (error) => {
      // With SSE the stream is the session: a new one would not have been initialized.
      if (error instanceof SseError && this.#hasStarted) fail("its stream of events ended");
      limiter.message();
    };
    return transport;
  }

  async #list(client: Client, timeout: number): Promise<unknown[]> {
    let tools: unknown[] = [];
    let cursor: string | undefined;
    for (let pages = 1; ; pages++) {
      const page = await client.request({ method: "tools/list", params: { cursor } }, PAGE, { timeout });
      tools = tools.concat(page.tools);
      cursor = page.nextCursor || undefined;
      if (!cursor && tools.length <= MAX_LISTED) return tools;
      if (pages === MAX_PAGES || tools.length >= MAX_LISTED) break;
    }
    const limit = `${formatCount(MAX_LISTED)} tools or ${MAX_PAGES} pages`;
    this.#setup.warn(`The MCP server ${this.name} lists more than ${limit}. The rest were not read.`);
    return tools.slice(0, MAX_LISTED);
  }
}

/** Servers without `initialize` differ in the error that they refuse it with. */
function mayNeedNewerProtocol(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status === 400;
  return error instanceof ProtocolError && error.code !== ProtocolErrorCode.InternalError;
}

function causeOf(error: unknown, length = 400): string {
  // The SDK's message leaves out the status.
  const start = error instanceof SdkHttpError ? `it answered HTTP ${error.status}: ` : "";
  const message = messageOf(error).replace(/^Error POSTing to endpoint:/, "");
  return oneLine(start + message, length).replace(/[.:]$/, "");
}
