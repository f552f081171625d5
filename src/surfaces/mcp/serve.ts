import { once } from "node:events";
import { isSpecType } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { describeLeftToWorkers } from "../../display/index.ts";
import type { Connection } from "../../protocol/index.ts";
import { oneLine, plainText } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { type ServerOptions, serverFor } from "./server.ts";
import { attachTo } from "./session-handle.ts";

interface McpOptions extends ServerOptions {
  /** The session's own, where the record of delivered results is kept. */
  folder: string;
  /** Aborted when the process is told to end. */
  interrupted: AbortSignal;
  err(line: string): void;
}

/** Serves on the process's stdin and stdout until the client goes. Returns the exit code. */
export async function serveMcp(connection: Connection, options: McpOptions): Promise<number> {
  const { folder, interrupted, err } = options;
  const tell = (text: string) => err(plainText(`flotilla: ${text}`));
  const ending = new AbortController();
  const closing = AbortSignal.any([ending.signal, interrupted]);
  const session = await attachTo(connection, { folder, closing, warn: (text) => tell(`warning: ${text}`) });
  tell(`serving MCP on stdio, for session ${session.state.sessionId} in ${session.state.cwd}`);

  const transport = new StdioServerTransport();
  const serving = serveStdio(({ era }) => serverFor(session, options, era), {
    transport,
    onerror: (error) => tell(oneLine(error.message, 300)),
  });
  // The SDK tells a call only that it was aborted: not why, and not once it has replied.
  const { onclose, onmessage } = transport;
  transport.onclose = () => {
    ending.abort();
    onclose?.();
  };
  transport.onmessage = (message) => {
    onmessage?.(message);
    if (isSpecType.CancelledNotification(message) && message.params.requestId !== undefined)
      session.delivery.undoDelivery(message.params.requestId);
  };

  let code = 0;
  void connection.closed.then((reason) => {
    if (closing.aborted) return;
    tell(messageOf(reason));
    code = 1;
    ending.abort();
  });
  if (!closing.aborted) await once(closing, "abort");
  await serving.close();
  const remote = describeLeftToWorkers(session.state);
  if (remote) tell(`${remote} flotilla mcp -c collects the results.`);
  return interrupted.aborted ? 130 : code;
}
