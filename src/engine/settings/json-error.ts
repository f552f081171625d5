import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";

/** Why a JSON file could not be read. The parser's own message quotes the file, which may hold a key. */
export function describeJsonError(error: unknown): string {
  if (!(error instanceof SyntaxError)) return oneLine(messageOf(error));
  return `it is not valid JSON${/ at position \d+/.exec(error.message)?.[0] ?? ""}`;
}
