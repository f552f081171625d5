// The methods that an editor calls, and the sessions that it has open.
import { once } from "node:events";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import {
  agent,
  type ClientCapabilities,
  type InitializeResponse,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { FlotillaError, misuse } from "../../protocol/index.ts";
import { oneLine, plainText } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { entriesOf, type McpServerEntry } from "./mcp-servers.ts";
import { EditorSession, type OpenedSession } from "./session.ts";

interface AcpOptions {
  version: string;
  /** Without `resume`, a new session. */
  open(request: { cwd: string; resume?: string; mcpServers: Record<string, McpServerEntry> }): Promise<OpenedSession>;
  /** Newest first. */
  list(cwd?: string): { id: string; cwd: string; title: string; updatedAt: number; isListed: boolean }[];
  /** Aborted when the process is told to end. */
  interrupted: AbortSignal;
  err(line: string): void;
}

interface OpenRequest {
  cwd: string;
  sessionId?: string;
  mcpServers?: McpServer[];
}

const CODES = { invalidParams: -32602, internal: -32603, notFound: -32002 };

const capabilitiesOf = (version: string): InitializeResponse => ({
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: "flotilla", title: "Flotilla", version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, audio: false, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
  authMethods: [],
});

/** The SDK would answer "Internal error", and an editor shows only the message. */
function explained<Context, Result>(handler: (context: Context) => Result | Promise<Result>) {
  return async (context: Context): Promise<Result> => {
    try {
      return await handler(context);
    } catch (error) {
      if (error instanceof RequestError) throw error;
      const isMisuse = error instanceof FlotillaError && error.code === "usage";
      throw new RequestError(isMisuse ? CODES.invalidParams : CODES.internal, plainText(messageOf(error)));
    }
  };
}

/** Serves on the process's stdin and stdout until the editor goes. Returns the exit code. */
export async function serveAcp({ version, open, list, interrupted, err }: AcpOptions): Promise<number> {
  const sessions = new Map<string, EditorSession>();
  /** By the id of a stored session, so that two requests for it open it once. */
  const opening = new Map<string | symbol, Promise<EditorSession>>();
  let capabilities: ClientCapabilities = {};

  function sessionOf({ sessionId }: { sessionId: string }): EditorSession {
    const session = sessions.get(sessionId);
    if (session) return session;
    throw new RequestError(
      CODES.notFound,
      `Session ${oneLine(sessionId, 60)} is not open here. Open its thread again.`,
    );
  }

  async function attach({ cwd, sessionId, mcpServers = [] }: OpenRequest): Promise<EditorSession> {
    if (!isAbsolute(cwd)) throw misuse(`The workspace must be an absolute path, and ${oneLine(cwd)} is not one.`);
    if (sessionId !== undefined && !list(cwd).some(({ id }) => id === sessionId))
      throw new RequestError(CODES.notFound, oneLine(`${cwd} has no session ${sessionId}. Start a new thread.`, 1000));
    const opened = await open({ cwd, resume: sessionId, mcpServers: entriesOf(mcpServers) });
    const session = await EditorSession.attach(opened, { client: connection.client, capabilities, closing });
    sessions.set(session.id, session);
    void opened.connection.closed.then(() => sessions.get(session.id) === session && sessions.delete(session.id));
    return session;
  }

  async function start(request: OpenRequest, replays = false): Promise<EditorSession> {
    const key = request.sessionId ?? Symbol();
    const attaching = opening.get(key) ?? Promise.resolve(sessions.get(request.sessionId ?? "") ?? attach(request));
    opening.set(key, attaching);
    const session = await attaching.finally(() => opening.delete(key));
    if (replays) session.replay();
    // After the answer, since an editor may drop the updates of a session that it does not know yet.
    setImmediate(() => session.announce());
    return session;
  }

  const connection = agent({ name: "flotilla" })
    .onRequest("initialize", ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return capabilitiesOf(version);
    })
    .onRequest(
      "session/new",
      explained(async ({ params }) => {
        const { id, selectors } = await start(params);
        return { sessionId: id, ...selectors };
      }),
    )
    .onRequest(
      "session/load",
      explained(async ({ params }) => (await start(params, true)).selectors),
    )
    .onRequest(
      "session/resume",
      explained(async ({ params }) => (await start(params)).selectors),
    )
    .onRequest(
      "session/list",
      explained(({ params }) => ({
        sessions: list(params.cwd ?? undefined).flatMap(({ id, cwd, title, updatedAt, isListed }) =>
          isListed ? { sessionId: id, cwd, title, updatedAt: new Date(updatedAt).toISOString() } : [],
        ),
      })),
    )
    .onRequest(
      "session/close",
      explained(({ params }) => sessionOf(params).close()),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params }) => ({ stopReason: await sessionOf(params).prompt(params.prompt) })),
    )
    .onRequest(
      "session/set_mode",
      explained(({ params }) => sessionOf(params).select("permissions", params.modeId)),
    )
    .onRequest(
      "session/set_config_option",
      explained(async ({ params }) => {
        const session = sessionOf(params);
        await session.select(params.configId, params.value);
        return { configOptions: session.selectors.configOptions };
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  const closing = AbortSignal.any([connection.signal, interrupted]);
  if (process.stdin.isTTY) err("flotilla: serving ACP on stdio. An editor starts this command; see docs/editors.md.");
  if (!closing.aborted) await once(closing, "abort");
  connection.close();
  process.stdin.destroy();
  await Promise.allSettled(opening.values());
  await Promise.all([...sessions.values()].map((session) => session.close()));
  return interrupted.aborted ? 130 : 0;
}
