// Finds the message in a line of a server's output.

import { deserializeMessage, type JSONRPCMessage } from "@modelcontextprotocol/client";
import { oneLine } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";

const INTERNAL_ERROR = -32603;

/** Many servers print a banner or a log among their messages, not always with a newline after it. */
export function messageIn(line: string): JSONRPCMessage | undefined {
  const start = line.indexOf('{"');
  const text = line.startsWith("{") || start < 0 ? line : line.slice(start);
  if (!text.startsWith("{")) return undefined;
  return attempt(() => deserializeMessage(text)) ?? attempt(() => repaired(text));
}

function repaired(text: string): JSONRPCMessage | undefined {
  const { jsonrpc, id, method, result, error } = JSON.parse(text) as Record<string, unknown>;
  if (jsonrpc !== "2.0" || method !== undefined || typeof id !== "number") return undefined;
  const message = `its answer is not valid: ${oneLine(text, 300)}`;
  const answer = error ? { error } : { result };
  return (
    attempt(() => deserializeMessage(JSON.stringify({ jsonrpc, id, ...answer }))) ?? {
      jsonrpc,
      id,
      error: { code: INTERNAL_ERROR, message },
    }
  );
}
