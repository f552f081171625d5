import type { Context } from "hono";
import type { ZodType } from "zod";
import { MAX_MESSAGE_BYTES, misuse } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { HttpError } from "./errors.ts";

/** JSON's escapes make a message longer than it is. */
const MAX_BODY_BYTES = MAX_MESSAGE_BYTES + 512 * 1024;

export async function bodyOf<Body>({ req }: Context, schema: ZodType<Body>): Promise<Body> {
  const result = schema.safeParse(await jsonIn(req.raw));
  if (result.success) return result.data;
  const causes = result.error.issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw misuse(`The request is malformed. ${oneLine(causes.join("; "), 500)}.`);
}

// Hono's bodyLimit works only where its own Request has replaced the global one.
async function jsonIn({ body }: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    // It is read to its end, since a client that is cut off while it sends never sees the answer.
    for await (const chunk of body ?? []) {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
    }
    if (bytes <= MAX_BODY_BYTES) return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    // The parser's own message quotes the body, which may hold a key.
    throw misuse("The body is not valid JSON.");
  }
  throw new HttpError("too-large", "The request is longer than 2 MB. Put the text in a file, and name that.");
}
